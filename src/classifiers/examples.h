#pragma once

// From tracks to the rows and tensors that heads compute with.

#include <ATen/core/Tensor.h>

#include "classifiers/tensor_state.h"
#include "mgc/classifiers/classifier.h"
#include "mgc/core/random.h"

namespace mgc {

/// The first row of each segment of `tracks`.
std::vector<int64_t> rows_of(const SegmentMatrix& features, const std::vector<size_t>& tracks);

/// Gathers segments by their first rows.
class SegmentReader {
 public:
  explicit SegmentReader(const SegmentMatrix& features, at::Device device = at::kCPU);

  /// For many passes: keeps all the features on the device, if they fit.
  void move_to_device();

  /// [segments, a segment's values], on the device. It may be a view.
  at::Tensor operator()(std::span<const int64_t> rows) const;

  /// Reads the `index`th of some batches into a tensor of `type`.
  struct Batches {
    int64_t count;
    MatrixSize size;
    at::ScalarType type;
    std::function<void(int64_t index, at::Tensor& to)> read;
  };
  /// The full ones that `rows` make, which must outlive them.
  [[nodiscard]] Batches batches(std::span<const int64_t> rows, int64_t size) const;

  [[nodiscard]] const SegmentMatrix& features() const { return features_; }

 private:
  const SegmentMatrix& features_;
  at::Device device_;
  at::Tensor plain_;  // undefined unless each segment is a row in memory
};

/// The segments of some tracks, with their labels.
class Examples {
 public:
  Examples(const SegmentMatrix& features, const std::vector<LabelledTrack>& tracks,
           const TrainingTask& task);

  void shuffle(Random& random) { random.shuffle(examples_); }

  /// The first `count` of them, or all if there are fewer.
  [[nodiscard]] Examples first(int64_t count) const;
  [[nodiscard]] int64_t size() const { return std::ssize(examples_); }
  /// A view of their order, for a checkpoint.
  [[nodiscard]] std::span<std::byte> order() {
    return std::as_writable_bytes(std::span(examples_));
  }

  [[nodiscard]] std::vector<int64_t> rows() const;
  /// See Objective::targets.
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
