#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "mgc/nn/precision.h"

namespace mgc::nn {

/// Rows as a matrix multiplication in bytes takes them, for those that are multiplied many times.
/// Both are undefined if the CPU's kernels have no such arithmetic for them.
struct QuantisedRows {
  /// Those that are never `put` take no memory.
  static QuantisedRows with_room(int64_t rows, int64_t width);
  void put(int64_t first_row, const at::Tensor& matrix) const;
  [[nodiscard]] QuantisedRows gather(std::span<const int64_t> rows) const;

  /// Each float32 stands for four bytes.
  at::Tensor words;
  at::Tensor scales;
};

/// What follows a trainable layer's matrix multiplication. Dropout needs `relu`.
struct DenseOptions {
  bool relu = false;
  double dropout = 0;
  /// Decides which units drop. No global generator is involved, so folds can train side by side.
  uint32_t seed = 0;
  /// For the matrix multiplication. The gradients take at least 16 bits.
  Arithmetic lowest = Arithmetic::float32;
  /// The input's rows, if `lowest` is int7 and they are at hand. The result is the same without.
  /// Only the backward pass then needs the input itself, which may otherwise be undefined.
  QuantisedRows quantised;
  /// For a stack of heads, in place of `dropout`: see DropoutMasks.
  at::Tensor mask;
};

/// dropout(relu(input × weight + bias)) as one differentiable step: [batch, in] × [in, out]. Off
/// the CPU's kernels it also takes a stack of heads, in which every tensor has a first dimension
/// more.
at::Tensor dense(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias,
                 const DenseOptions& options);

/// Zeroes a share `rate` of the values, and scales the others up. See DenseOptions for `seed`.
at::Tensor drop_out(const at::Tensor& x, double rate, uint32_t seed);

/// Dropout for a stack of heads. A generator for each would take an operation for each, so a head's
/// mask is the stretch of one long mask that starts where its seed says.
class DropoutMasks {
 public:
  /// No head's mask has more than `most` values.
  DropoutMasks(double rate, int64_t most, at::Device device);

  /// [seeds, rows, width], or undefined at a rate of 0.
  [[nodiscard]] at::Tensor operator()(std::span<const uint32_t> seeds, int64_t rows,
                                      int64_t width) const;

 private:
  static constexpr int64_t starts = 1 << 20;
  at::Tensor all_;
};

/// PyTorch's BatchNorm1d with its defaults, on [batch, width] or a stack of those.
struct BatchNorm {
  static constexpr double momentum = 0.1;
  static constexpr double epsilon = 1e-5;

  static BatchNorm create(int64_t width, at::Device device);

  /// dropout(relu(norm(x))). In `training` the statistics are the batch's own, and if gradients
  /// are on they also move the running ones.
  at::Tensor operator()(const at::Tensor& x, bool training, const DenseOptions& options) const;

  at::Tensor scale;
  at::Tensor shift;
  at::Tensor running_mean;
  at::Tensor running_variance;
};

}  // namespace mgc::nn
