#pragma once

#include <functional>
#include <vector>

#include "mgc/audio/windows.h"

namespace mgc::dsp {

/// Gives the samples of windows that are asked for in order.
using SampleReader = std::function<std::vector<float>(const Window&)>;

/// Frames under a Hann window, centred on their hops. The defaults are librosa's.
struct SpectrogramFormat {
  int rate = 22'050;
  int64_t fft = 2048;
  int64_t hop = 512;
  /// Or 0 for the bins themselves.
  int64_t mels = 128;
  /// The filters' range. 0 stands for half the rate.
  double lowest_hertz = 0;
  double highest_hertz = 0;
  /// HTK's scale with triangles of one height, in place of Slaney's with triangles of one area.
  bool htk = false;

  [[nodiscard]] constexpr int64_t bins() const { return fft / 2 + 1; }
  [[nodiscard]] constexpr int64_t bands() const { return mels > 0 ? mels : bins(); }
  [[nodiscard]] constexpr int64_t frames(int64_t samples) const { return 1 + samples / hop; }
  [[nodiscard]] constexpr double frame_rate() const { return rate / static_cast<double>(hop); }
};

/// Power in decibels, at most 80 below the largest, as librosa's power_to_db: [frames, bands].
std::vector<float> spectrogram(const SpectrogramFormat& format, int64_t samples,
                               const SampleReader& read);

}  // namespace mgc::dsp
