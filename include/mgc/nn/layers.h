#pragma once

// The layers of encoders. Each takes its weights in PyTorch's layout, runs on the device that they
// are on, and keeps activations time-major: [time, channels]. Those of a transformer block can be
// differentiated.
//
// With mgc's CPU kernels all activations are float32. Elsewhere a layer takes any floating type,
// and gives the type that it multiplies in, or float32 where a residual is added.

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <vector>

#include "mgc/nn/activation.h"
#include "mgc/nn/precision.h"

namespace mgc::nn {

namespace cpu {
struct PackedMatrix;
struct WinogradFilters;
struct WinogradWeights;
}  // namespace cpu

at::Tensor activate(const at::Tensor& x, Activation activation);

class Linear {
 public:
  Linear() = default;
  /// `weight` is [out, in]. `bias` is [out], or undefined. `taps` is for Conv1d.
  Linear(const at::Tensor& weight, at::Tensor bias, Arithmetic lowest = Arithmetic::float32,
         int64_t taps = 1);

  /// activation(x × weightᵀ + bias) + residual, from [time, in] to [time, out].
  at::Tensor operator()(const at::Tensor& x, Activation activation = Activation::none,
                        const at::Tensor& residual = {}) const;

 private:
  [[nodiscard]] at::Tensor with_libtorch(const at::Tensor& x, Activation activation,
                                         const at::Tensor& residual) const;

  at::Tensor weight_;
  at::Tensor bias_;
  std::shared_ptr<cpu::PackedMatrix> packed_;
  /// With 8 bits: the weights in 16, for the part that all rows have in common.
  std::shared_ptr<cpu::PackedMatrix> for_centre_;
};

struct LayerNorm {
  at::Tensor scale;
  at::Tensor shift;
  double epsilon = 0;
  /// That of the layer which reads the result, and so its type.
  Arithmetic feeds = Arithmetic::float32;

  at::Tensor operator()(const at::Tensor& x, Activation activation = Activation::none) const;
};

/// A convolution with no padding.
class Conv1d {
 public:
  /// `weight` is [out, in, taps]. `bias` is [out], or undefined.
  Conv1d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride,
         Arithmetic lowest = Arithmetic::float32);

  /// activation(norm(convolution)), from [time, in] to [(time - taps) / stride + 1, out]. Off the
  /// CPU's kernels, raw samples are filtered in float32, and `feeds` is as for a LayerNorm. Those
  /// may be [windows, time, 1], with the same weights or a stack of them, and come out end to end.
  at::Tensor operator()(const at::Tensor& x, Activation activation, const LayerNorm* norm = nullptr,
                        Arithmetic feeds = Arithmetic::float32) const;

 private:
  int64_t taps_;
  int64_t stride_;
  at::Tensor bias_;
  Linear on_patches_;
  at::Tensor filters_;  // [taps, out]
  std::shared_ptr<cpu::WinogradWeights> winograd_;
};

/// 3 × 3, with a border of zeros, on images that are [rows, columns, channels].
class Conv2d {
 public:
  /// `weight` is [out, in, 3, 3], and `stride` 1 or 2.
  Conv2d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride, Arithmetic lowest);

  /// The residual, which may be undefined, is added before the ReLU.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& residual = {},
                        bool relu = false) const;

 private:
  int64_t stride_;
  at::Tensor weight_;
  at::Tensor bias_;
  /// The CPU's kernels take the first for a stride of 1, and the second for 2.
  std::shared_ptr<cpu::WinogradFilters> winograd_;
  Linear on_patches_;
};

/// Each channel of [time, channels] by itself, to the same length in float32. `weight` is
/// [channels, 1, an odd number of taps], and `bias` may be undefined.
at::Tensor depthwise_convolve(const at::Tensor& x, const at::Tensor& weight,
                              const at::Tensor& bias);

/// wav2vec2's position embedding: x + gelu(a grouped convolution of x that keeps its length).
class PositionalConv {
 public:
  /// `weight` is [width, width / groups, taps].
  PositionalConv(const at::Tensor& weight, at::Tensor bias);

  at::Tensor operator()(const at::Tensor& x) const;
  /// The rows are those of sequences of these `lengths`, one after another.
  at::Tensor operator()(const at::Tensor& x, at::IntArrayRef lengths) const;

 private:
  [[nodiscard]] int64_t hop() const { return fft_size_ - taps_ + 1; }
  /// Some groups' [channels, time] to [groups, channels, blocks, hop].
  [[nodiscard]] at::Tensor convolve(const at::Tensor& padded, const at::Tensor& spectra) const;

  int64_t taps_;
  at::Tensor bias_;
  int64_t fft_size_;
  /// [groups, frequencies, inputs, outputs]
  at::Tensor spectra_;
};

/// WavLM's bias on the score of a query for a key: gate[query] × by_distance[key - query].
struct RelativeBias {
  /// [heads, 2 × time - 1], from distance 1 - time up, for the longest sequence.
  at::Tensor by_distance;
  /// [rows, heads]
  at::Tensor gate;
};

/// Self-attention from [rows, 3 × width], queries then keys then values, to [rows, width]. The rows
/// are those of one sequence, or of several of these `lengths`, one after another.
at::Tensor attention(const at::Tensor& qkv, int64_t heads, const RelativeBias& bias = {},
                     Arithmetic lowest = Arithmetic::float32, at::IntArrayRef lengths = {});

/// The same within short runs of rows, with a `bias` on the scores: [runs or 1, heads, rows in a
/// run, the same].
at::Tensor windowed_attention(const at::Tensor& qkv, const at::Tensor& bias);

/// Runs `body(begin, end)` over the frames of a convolutional front end, for so many `windows` at
/// once. On the CPU the tiles run side by side, and are so small that the first, widest activations
/// stay in cache.
void for_front_end_tiles(at::Device device, int64_t windows, int64_t frames,
                         const std::function<void(int64_t, int64_t)>& body);

}  // namespace mgc::nn
