#pragma once

#include "mgc/classifiers/classifier.h"
#include "mgc/data/split.h"

namespace mgc {

Segmenting segmenting_for(const HeadSettings& settings, const Head& head, const FeatureForm& form);

/// What a head's settings come to for one form of features and one split.
class TrainingPlan {
 public:
  /// Refuses a head that cannot read such features.
  TrainingPlan(const HeadSettings& settings, Head head, const FeatureForm& form,
               const Dataset& dataset, const Split& split, nn::Device device);

  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] const Segmenting& segmenting() const { return segmenting_; }
  [[nodiscard]] Preparation preparation() const { return preparation_; }
  /// The size of the features as the head gets them, from the rows of their first part.
  [[nodiscard]] MatrixSize loaded(int64_t stored_rows) const;
  /// Whether the head gives a track several rows of probabilities.
  [[nodiscard]] bool has_segments() const;

  /// Whether the head draws its batches from the stored rows as they are, and so a GPU can hold
  /// those for all folds.
  [[nodiscard]] bool reads_stored_rows() const;

  // Below, `size` is that of all tracks as they are loaded, without their copies.

  /// Refuses a head that would not finish.
  void require_manageable(MatrixSize size) const;
  /// Whether the head reads batches, and the features would crowd the memory.
  [[nodiscard]] bool trains_from_disk(MatrixSize size) const;

  /// The memory that the features take.
  [[nodiscard]] uint64_t shared_bytes(MatrixSize size) const {
    return trains_from_disk(size) ? 0 : size.bytes();
  }

  /// The memory that a fold takes for its network, or for its copies of the features.
  [[nodiscard]] uint64_t bytes_for_fold(MatrixSize size) const;
  /// Throws NoRoom unless the features and one fold fit.
  void require_memory(MatrixSize size) const;

 private:
  void require_suitable(const FeatureForm& form) const;
  [[nodiscard]] MatrixSize share_of(MatrixSize size, size_t tracks) const;
  [[nodiscard]] uint64_t bytes_beside_features(MatrixSize size) const;
  [[nodiscard]] uint64_t network_bytes(int64_t width) const;

  HeadSettings settings_;
  FeatureForm form_;
  const Dataset& dataset_;
  const Fold& fold_;
  Head head_;
  nn::Device device_;
  int64_t copies_;
  Segmenting segmenting_;
  Preparation preparation_;
  mutable std::optional<uint64_t> network_bytes_;  // which takes a pass to find
};

}  // namespace mgc
