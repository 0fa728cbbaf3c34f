#pragma once

// librosa's spectrogram, and what is made from it. The constants are its defaults.

#include <ATen/core/Tensor.h>

#include "mgc/dsp/descriptors.h"

namespace mgc::dsp {

inline constexpr int64_t frame_length = SpectrogramFormat().fft;
inline constexpr int64_t frame_hop = SpectrogramFormat().hop;
inline constexpr int64_t spectrum_bins = SpectrogramFormat().bins();
inline constexpr double bin_hertz = static_cast<double>(descriptor_rate) / frame_length;
inline constexpr int64_t mel_bands = SpectrogramFormat().mels;

/// A run of frames that is short enough to stay in cache.
struct FrameBlock {
  int64_t first = 0;
  /// What the frames see, with zeros beyond the ends of the audio.
  std::span<const float> samples;
  /// The part of those that is audio.
  Window audio;
  at::Tensor power;
};

/// [frames, bins], under a Hann window. `type` is that of the transform. In float32 a bin that lies
/// 80 dB down is off by 0.01 dB.
at::Tensor frame_power(std::span<float> samples, const Framing& framing, at::ScalarType type);

/// The same for [frames, length] under a given window, in the window's type.
at::Tensor windowed_power(const at::Tensor& frames, const at::Tensor& window);

void for_each_block(const SpectrogramFormat& format, at::ScalarType type, int64_t samples,
                    const SampleReader& read, const std::function<void(const FrameBlock&)>& use);

/// From one frame's power to its bands.
class MelFilters {
 public:
  explicit MelFilters(const SpectrogramFormat& format);
  void operator()(const float* power, float* bands) const;

 private:
  struct Triangle {
    int64_t first_bin = 0;
    std::vector<float> weights;
  };

  std::vector<Triangle> triangles_;
};

/// The energy of the twelve pitch classes. It needs the tuning of the whole audio, so every block
/// is heard before the first is converted.
class Chroma {
 public:
  void hear(const at::Tensor& power);
  /// [frames, 12], each frame over its largest value.
  at::Tensor operator()(const at::Tensor& power);

 private:
  struct Peak {
    float hertz;
    float power;
  };
  [[nodiscard]] size_t estimate_tuning();

  std::vector<Peak> peaks_;
  at::Tensor filters_;
};

/// In beats a minute, from [frames, mel_bands] in decibels.
double estimate_tempo(const at::Tensor& decibels);

}  // namespace mgc::dsp
