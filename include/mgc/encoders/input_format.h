#pragma once

#include <optional>

#include "mgc/audio/windows.h"
#include "mgc/io/json.h"

namespace mgc {

/// AST's input: a fixed number of a filter bank's frames, cut into overlapping square patches.
/// Its tokens are the special ones, then the patches by frequency and, within that, by time.
struct Spectrogram {
  int64_t mel_bins = 0;
  int64_t window_frames = 0;
  /// With `normalize`, the input is (x - mean) / (2 × deviation).
  double mean = 0;
  double deviation = 0;
  int64_t patch_size = 0;
  int64_t time_stride = 0;
  int64_t frequency_stride = 0;
  int64_t special_tokens = 0;
  /// Kaldi's filter bank, or else MAEST's: log10(1 + 10,000 × librosa's mel spectrogram).
  bool is_kaldi = true;

  [[nodiscard]] int64_t time_patches() const {
    return Framing{patch_size, time_stride}.frames(window_frames);
  }
  [[nodiscard]] int64_t frequency_patches() const {
    return Framing{patch_size, frequency_stride}.frames(mel_bins);
  }
  [[nodiscard]] int64_t tokens() const {
    return special_tokens + time_patches() * frequency_patches();
  }
};

/// All that mgc must know to prepare audio for an encoder.
struct InputFormat {
  int sample_rate = 0;
  /// A waveform is brought to zero mean and unit variance in each window.
  bool normalize = false;
  /// Of the output frames for a waveform, or of the filter bank's.
  Framing framing;
  std::optional<Spectrogram> spectrogram;
  /// The model's longest window in samples, or 0. With one, a track is cut into whole windows and a
  /// rest, and the model pads what is short.
  int64_t window = 0;
  /// Of a track, where that is more than a frame's.
  int64_t least_samples = 0;

  [[nodiscard]] int64_t shortest() const { return std::max(framing.length, least_samples); }
};

/// The keys are those of the TorchScript contract, in docs/models.md.
InputFormat read_input_format(const Json& facts, const std::string& source);
Json to_json(const InputFormat& format);

}  // namespace mgc
