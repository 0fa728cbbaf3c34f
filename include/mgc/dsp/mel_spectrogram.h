#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "mgc/dsp/spectrogram.h"

namespace mgc::dsp {

class MelFilters;

/// The power in mel bands, as an encoder's preprocessor computes it.
class MelSpectrogram {
 public:
  /// What lies beyond the ends of the audio.
  enum class Edges { zeros, mirrored };

  /// `type` is that of the reference's transform, whose rounding fills the empty bands.
  MelSpectrogram(const SpectrogramFormat& format, Edges edges, at::ScalarType type);

  /// [samples] to [frames, mels], on the CPU. Mirrored edges need over half a frame of samples.
  at::Tensor operator()(const at::Tensor& samples) const;

 private:
  SpectrogramFormat format_;
  Edges edges_;
  at::Tensor window_;
  std::shared_ptr<const MelFilters> filters_;
};

/// In place, with a floor of -100.
at::Tensor decibels_of(const at::Tensor& power);
/// The same, with another floor 80 below the largest value.
at::Tensor top_decibels_of(const at::Tensor& power);

}  // namespace mgc::dsp
