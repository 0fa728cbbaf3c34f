#pragma once

#include "mgc/classifiers/classifier.h"
#include "mgc/data/split.h"

namespace mgc {

struct TrainingSettings {
  HeadSettings head;
  std::string split = "3fold";
  uint64_t seed = 0;
  /// "none", "mean" or "meanstd"
  std::string pool = "none";
  /// "standard", "none", or "auto": standard, but for the paper's heads on an encoder's frames.
  std::string scale = "auto";
  /// Into how many classes to merge the genres, or 0.
  int taxonomy = 0;

  [[nodiscard]] Pool pooling() const;
  [[nodiscard]] Preparation preparation_for(const FeatureSet& features) const;
};

/// Those for Adam, which are null for a head that has no use for them.
Json adam_settings(const HeadSettings& head);
/// `pool`, `scale` and `taxonomy`.
Json preparation_settings(const TrainingSettings& settings);

/// Refuses a head or a split that exists for no dataset.
void require_valid(const TrainingSettings& settings);

/// The folds, with validation tracks wherever the head needs them.
Split draw_split(const Dataset& dataset, const TrainingSettings& settings);

// Below, `size` is that of all tracks, after any pooling.

/// Refuses a head that would not finish.
void require_manageable(const TrainingSettings& settings, const Split& split, MatrixSize size);

/// The memory that a fold takes for its copies of the features.
uint64_t bytes_for_fold(const TrainingSettings& settings, const Split& split, MatrixSize size);
/// Throws NoRoom unless the features and one fold fit.
void require_memory_for_training(const TrainingSettings& settings, const Split& split,
                                 MatrixSize size);

}  // namespace mgc
