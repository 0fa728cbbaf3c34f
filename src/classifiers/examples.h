#pragma once

// From tracks to the rows and tensors that heads compute with.

#include <ATen/core/Tensor.h>

#include "mgc/classifiers/classifier.h"
#include "mgc/core/random.h"

namespace mgc {

/// A view, [rows, width].
at::Tensor as_tensor(const SegmentMatrix& features);
std::vector<int64_t> rows_of(const SegmentMatrix& features, const std::vector<size_t>& tracks);

std::vector<float> to_vector(const at::Tensor& tensor);
StoredTensor to_stored(const at::Tensor& tensor);

/// The segments of some tracks, with their labels.
class Examples {
 public:
  Examples(const SegmentMatrix& features, const std::vector<LabelledTrack>& tracks,
           const TrainingTask& task);

  void shuffle(Random& random) { random.shuffle(examples_); }

  [[nodiscard]] std::vector<int64_t> rows() const;
  /// Classes as int64, [rows]; or for a multi-label task zeros and ones, [rows, classes].
  [[nodiscard]] at::Tensor targets() const;

 private:
  struct Example {
    int64_t row;
    int64_t owner;  // a row of by_track_
  };

  std::vector<Example> examples_;
  at::Tensor by_track_;
};

}  // namespace mgc
