#pragma once

#include <ATen/core/Tensor.h>

#include "mgc/encoders/encoder.h"
#include "mgc/features/extractor.h"

namespace mgc {

/// What lies between a track and an encoder, for either back end: the windows, the input tensor
/// of each, and the choice of the tokens that become segments.
class EncoderInput {
 public:
  EncoderInput(const ModelFacts& model, const FeatureSettings& settings);

  /// The settings that change the values.
  [[nodiscard]] Json recipe() const;
  [[nodiscard]] std::vector<Window> windows(int64_t samples) const;
  [[nodiscard]] int64_t count_segments(const Window& window, Layer layer) const;
  /// Of a layer that a pass can start from.
  [[nodiscard]] int64_t count_state_rows(const Window& window) const;
  /// Whether some tokens may not become segments.
  [[nodiscard]] bool drops_tokens() const;
  /// A window's samples to [samples] or [frames, mel bins].
  [[nodiscard]] at::Tensor prepare(std::vector<float>& samples, const Window& window,
                                   const Extractor::Source& source) const;
  /// [tokens, width] to [segments, width].
  [[nodiscard]] at::Tensor segments(const at::Tensor& tokens, const Window& window,
                                    Layer layer) const;

 private:
  [[nodiscard]] int64_t heard_time_patches(const Spectrogram& spectrogram,
                                           const Window& window) const;

  const ModelFacts& model_;
  const InputFormat& format_ = model_.input;
  int64_t longest_;
  bool first_window_only_;
  std::function<at::Tensor(const at::Tensor&)> filter_bank_;
};

}  // namespace mgc
