#pragma once

#include <ATen/core/Tensor.h>

#include "mgc/dsp/filter_bank.h"
#include "mgc/encoders/input_format.h"
#include "mgc/features/extractor.h"

namespace mgc {

/// What lies between a track and an encoder, for either back end: the windows, the input tensor
/// of each, and the choice of the tokens that become segments.
class EncoderInput {
 public:
  EncoderInput(const InputFormat& format, const FeatureSettings& settings);

  /// The settings that change the values.
  [[nodiscard]] Json recipe() const;
  [[nodiscard]] std::vector<Window> windows(int64_t samples) const;
  [[nodiscard]] int64_t count_segments(const Window& window) const;
  [[nodiscard]] int64_t count_tokens(const Window& window) const;
  /// Whether some tokens may not become segments.
  [[nodiscard]] bool drops_tokens() const { return format_.spectrogram && !first_window_only_; }
  /// A window's samples to [samples] or [frames, mel bins].
  [[nodiscard]] at::Tensor prepare(std::vector<float>& samples, const Window& window,
                                   const Extractor::Source& source) const;
  /// [tokens, width] to [segments, width].
  [[nodiscard]] at::Tensor segments(const at::Tensor& tokens, const Window& window) const;

 private:
  [[nodiscard]] int64_t heard_time_patches(const Spectrogram& spectrogram,
                                           const Window& window) const;

  InputFormat format_;
  int64_t longest_;
  bool first_window_only_;
  std::optional<dsp::KaldiFilterBank> filter_bank_;
};

}  // namespace mgc
