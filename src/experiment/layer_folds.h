#pragma once

#include "experiment/fold_folder.h"
#include "mgc/experiment/cross_validation.h"

namespace mgc {

/// The folds of one head on one layer. What is already in their folders is not done again.
class LayerFolds {
 public:
  struct Inputs {
    const FeatureSource& source;
    const FeatureSet& features;
    const Split& split;
    const TrainingSettings& settings;
    const Robustness& robustness;
    nn::Device device;
    const fs::path& run;
  };

  explicit LayerFolds(const Inputs& inputs);

  // Each returns an entry of results.json, with no more of its folds than where they lie.
  [[nodiscard]] Json train() const;
  /// After `train`.
  [[nodiscard]] Json test_under(const dsp::Degradation& condition) const;

 private:
  [[nodiscard]] fs::path name_folder() const;
  /// Relative to the run.
  [[nodiscard]] fs::path path_of(const Fold& fold) const;
  [[nodiscard]] FoldFolder folder_of(size_t fold) const;
  [[nodiscard]] Json describe(const std::vector<dsp::Degradation>& shown) const;
  [[nodiscard]] std::string subject() const;
  [[nodiscard]] std::vector<size_t> folds_without(
      const std::function<bool(const FoldFolder&)>& work) const;
  [[nodiscard]] int folds_at_once(size_t folds, MatrixSize size) const;
  [[nodiscard]] FeatureSet degraded(const dsp::Degradation& degradation,
                                    const std::set<size_t>& tracks) const;
  [[nodiscard]] std::unique_ptr<Classifier> make_head() const;
  [[nodiscard]] TrainingTask task_for(size_t fold) const;
  void set_tracks(TrainingTask& task, const Fold& fold, const FoldClasses& classes,
                  size_t copies) const;
  void train_folds(const std::vector<size_t>& pending) const;
  void train_fold(const SegmentMatrix& matrix, size_t index, TrainingTask task) const;

  Inputs in_;
  const Dataset& dataset_;
  TrainingPlan plan_;
  std::vector<dsp::Degradation> copies_;
  FoldClasses genres_;
  fs::path folder_;
};

}  // namespace mgc
