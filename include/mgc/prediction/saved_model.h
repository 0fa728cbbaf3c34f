#pragma once

#include "mgc/classifiers/state.h"
#include "mgc/features/fusion.h"

namespace mgc {

/// What to take from a run or a sweep. Whatever is left empty is chosen on validation tracks.
struct ModelChoice {
  std::string layer;
  std::string rule;
  /// See ModelFilter.
  std::string only;
  /// Counts from 1, on through the repeats. With 0, the heads of the first repeat are averaged.
  int fold = 0;
};

/// All that classifying new input takes, but for an encoder's weights.
struct SavedModel {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// Of its settings, the task, the layer, the precision and the head's count.
  Experiment experiment;
  Provenance features;
  std::vector<std::string> classes;
  std::string rule;
  double temperature = 1;
  std::vector<StoredTensors> heads;
  /// The file or the folder, for errors.
  std::string source;

  /// As docs/formats.md describes it.
  [[nodiscard]] Json description() const;
  void write(const fs::path& path) const;
};

/// From a model's file, a run or a sweep.
SavedModel open_saved_model(const fs::path& path, const ModelChoice& choice = {});

/// The same with one head that is trained on all the run's tracks. The work is kept in the run's
/// folder `refit`, so that it can be resumed. For `encoders` see Predictor.
SavedModel refit_model(const fs::path& run, const ModelChoice& choice, const std::string& encoders,
                       nn::Device device);

/// The extractors that the model reads, its own and then the fused ones; none if it was not trained
/// on audio. `places` says where its encoders are now, with a plus between them. An encoder with
/// other weights or settings is refused.
std::vector<ModelInput> open_inputs(const SavedModel& model, const std::string& places,
                                    nn::Device device);

/// Refuses an existing file that is no model, since it would be overwritten.
void require_replaceable_model(const fs::path& path);

}  // namespace mgc
