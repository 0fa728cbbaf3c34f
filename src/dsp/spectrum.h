#pragma once

// librosa's default spectrogram at 22,050 Hz, and what is made from it.

#include <ATen/core/Tensor.h>

#include "mgc/dsp/descriptors.h"

namespace mgc::dsp {

inline constexpr int64_t frame_length = 2048;
inline constexpr int64_t frame_hop = 512;
inline constexpr int64_t spectrum_bins = frame_length / 2 + 1;
inline constexpr double bin_hertz = static_cast<double>(descriptor_rate) / frame_length;
inline constexpr int64_t mel_bands = 128;

/// Frames are centred on their hops.
constexpr int64_t count_frames(int64_t samples) {
  return 1 + samples / frame_hop;
}

/// A run of frames that is short enough to stay in cache.
struct FrameBlock {
  int64_t first = 0;
  /// What the frames see, with zeros beyond the ends of the audio.
  std::span<const float> samples;
  /// The part of those that is audio.
  Window audio;
  /// [frames, spectrum_bins], under a Hann window.
  at::Tensor power;
};

void for_each_block(int64_t samples, const SampleReader& read,
                    const std::function<void(const FrameBlock&)>& use);

/// Slaney's filters, from one frame's power to `mel_bands` values.
void apply_mel_filters(const float* power, float* bands);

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
