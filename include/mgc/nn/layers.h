#pragma once

// The layers of encoders. Each takes its weights in PyTorch's layout, runs on the device that they
// are on, and keeps activations time-major: [time, channels]. Those of a transformer block can be
// differentiated.

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "mgc/nn/activation.h"
#include "mgc/nn/precision.h"

namespace mgc::nn {

namespace cpu {
struct PackedMatrix;
struct WinogradWeights;
}  // namespace cpu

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

  at::Tensor operator()(const at::Tensor& x, Activation activation = Activation::none) const;
};

/// A convolution with no padding.
class Conv1d {
 public:
  /// `weight` is [out, in, taps]. `bias` is [out], or undefined.
  Conv1d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride,
         Arithmetic lowest = Arithmetic::float32);

  /// [time, in] to [(time - taps) / stride + 1, out].
  at::Tensor operator()(const at::Tensor& x, Activation activation) const;

 private:
  int64_t taps_;
  int64_t stride_;
  at::Tensor bias_;
  Linear on_patches_;
  std::shared_ptr<cpu::WinogradWeights> winograd_;
};

/// wav2vec2's position embedding: x + gelu(a grouped convolution of x that keeps its length).
class PositionalConv {
 public:
  /// `weight` is [width, width / groups, taps].
  PositionalConv(const at::Tensor& weight, at::Tensor bias);

  at::Tensor operator()(const at::Tensor& x) const;

 private:
  int64_t taps_;
  int64_t groups_;
  at::Tensor weight_;
  at::Tensor bias_;
  int64_t fft_size_;
  /// On the CPU, for each group: [frequencies, inputs, outputs].
  std::vector<at::Tensor> spectra_;
};

/// WavLM's bias on the score of a query for a key: gate[query] × by_distance[key - query].
struct RelativeBias {
  /// [heads, 2 × time - 1], from distance 1 - time up.
  at::Tensor by_distance;
  /// [rows, heads]
  at::Tensor gate;
};

/// Self-attention from [rows, 3 × width], queries then keys then values, to [rows, width]. The rows
/// are those of `sequences` of one length, one after another.
at::Tensor attention(const at::Tensor& qkv, int64_t heads, const RelativeBias& bias = {},
                     Arithmetic lowest = Arithmetic::float32, int64_t sequences = 1);

/// How many frames of a convolutional front end to compute at a time: few enough on the CPU that
/// its first, widest activations stay in cache.
int64_t front_end_tile(at::Device device);

}  // namespace mgc::nn
