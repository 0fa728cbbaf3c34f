#pragma once

#include <ATen/ATen.h>

#include "classifiers/examples.h"
#include "classifiers/heads.h"

namespace mgc {

/// A classical head. It runs on the CPU, and sees one matrix of training rows.
class Estimator : public Classifier {
 public:
  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) final;
  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const final;
  void load(const StoredTensors& state, const HeadShape& shape) final;

 protected:
  /// `rows` is contiguous, [rows, width], and lasts only for the call. See Examples for `targets`.
  virtual void learn(const at::Tensor& rows, const at::Tensor& targets,
                     const TrainingTask& task) = 0;
  /// The reverse of `state`, for rows of this width.
  virtual void restore(const StoredTensors& state, int64_t width) = 0;
  /// From a few rows to their probabilities, [rows, classes]. Threads share the call.
  [[nodiscard]] virtual at::Tensor estimate(const at::Tensor& rows) const = 0;

  [[nodiscard]] int64_t classes() const { return classes_; }
  static std::span<const int64_t> labels_in(const at::Tensor& targets) {
    return {targets.const_data_ptr<int64_t>(), static_cast<size_t>(targets.numel())};
  }
  /// For `restore`.
  static void require_sound(bool sound) {
    if (!sound) throw InputError("its tensors contradict each other");
  }

 private:
  int64_t classes_ = 0;
};

/// For `Head::make`: a `Model` that is constructed from `settings`.
template <typename Model, typename... Settings>
auto estimator_of(const Settings&... settings) {
  return [=](nn::Device /*device*/) { return std::make_unique<Model>(settings...); };
}

/// For `HeadCost::copes_with`: trees sort or bin every value, and then visit it at every level.
inline bool is_small_enough_for_trees(MatrixSize size) {
  return size.rows * size.width <= 50'000'000;
}

}  // namespace mgc
