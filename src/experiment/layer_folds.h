#pragma once

#include "experiment/fold_folder.h"
#include "mgc/experiment/plan.h"

namespace mgc {

/// The folds of one head on one layer. What is already in their folders is not done again.
class LayerFolds {
 public:
  /// `run` is the job's folder.
  LayerFolds(const Job& job, const TrainingPlan& plan, const LabelledFeatures& source,
             const FeatureSource& features, nn::Device device, fs::path run);

  // Each returns a result with no more of its folds than where they lie.
  [[nodiscard]] Result train();
  /// After `train`.
  [[nodiscard]] Result test_under(const dsp::Degradation& condition) const;
  [[nodiscard]] const std::vector<FoldFolder>& folders() const { return folders_; }

 private:
  [[nodiscard]] Result describe(const std::vector<dsp::Degradation>& shown) const;
  [[nodiscard]] std::string subject() const;
  [[nodiscard]] std::vector<size_t> folds_without(
      const std::function<bool(const FoldFolder&)>& work) const;
  [[nodiscard]] int folds_at_once(size_t folds, MatrixSize size) const;
  [[nodiscard]] Features degraded(const dsp::Degradation& degradation,
                                  const std::set<size_t>& tracks) const;
  /// With `for_epochs`, a head will read these very rows many times.
  [[nodiscard]] SegmentMatrix load(const FeatureSource& features, MatrixSize size,
                                   bool for_epochs) const;
  [[nodiscard]] std::unique_ptr<Classifier> make_head() const;
  [[nodiscard]] TrainingTask task_for(size_t fold) const;
  void set_tracks(TrainingTask& task, const Fold& fold, const FoldClasses& classes,
                  size_t copies) const;
  void train_folds(const std::vector<size_t>& pending);
  void train_fold(const SegmentMatrix& matrix, size_t index, TrainingTask task);

  Experiment experiment_;
  const Split& split_;
  const TrainingPlan& plan_;
  const Provenance& provenance_;
  const Dataset& dataset_;
  const FeatureSource& features_;
  nn::Device device_;
  fs::path run_;
  std::vector<dsp::Degradation> copies_;
  FoldClasses genres_;
  std::vector<FoldResult> folds_;
  std::vector<FoldFolder> folders_;
};

}  // namespace mgc
