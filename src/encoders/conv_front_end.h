#pragma once

#include "encoders/native.h"
#include "mgc/audio/windows.h"

namespace mgc {

struct ConvConfig {
  std::vector<int64_t> channels;
  std::vector<int64_t> taps;
  std::vector<int64_t> strides;
  bool bias = false;
  /// A layer norm after every convolution, or else a group norm after the first alone.
  bool layer_norm = false;

  explicit ConvConfig(const ConfigReader& config);
  [[nodiscard]] Framing framing() const;
};

/// wav2vec2's stack of strided convolutions, as a FrontEnd from [samples] to [frames, channels].
class ConvFrontEnd {
 public:
  ConvFrontEnd(const Weights& weights, const ConvConfig& config);

  at::Tensor operator()(at::TensorList windows, Sequences& sequences) const;

 private:
  [[nodiscard]] nn::Conv1d first_with_group_norm(const at::Tensor& samples,
                                                 std::span<const int64_t> lengths) const;

  ConvConfig config_;
  nn::Activation gelu_;
  nn::Arithmetic arithmetic_;
  std::vector<nn::Conv1d> convolutions_;
  std::vector<nn::LayerNorm> norms_;
  at::Tensor first_weight_;  // [channels, taps], float64
};

}  // namespace mgc
