#include "mgc/dsp/mel_spectrogram.h"

#include <ATen/ATen.h>

#include "dsp/spectrum.h"
#include "mgc/core/parallel.h"

namespace mgc::dsp {

MelSpectrogram::MelSpectrogram(const SpectrogramFormat& format, Edges edges, at::ScalarType type)
    : format_(format),
      edges_(edges),
      window_(at::hann_window(format.fft, /*periodic=*/true, type)),
      filters_(std::make_shared<MelFilters>(format)) {}

at::Tensor MelSpectrogram::operator()(const at::Tensor& samples) const {
  const int64_t half = format_.fft / 2;
  const at::Tensor padded =
      at::pad(samples.unsqueeze(0), {half, half}, edges_ == Edges::zeros ? "constant" : "reflect");
  const at::Tensor frames = padded[0].unfold(0, format_.fft, format_.hop);
  at::Tensor bands = at::empty({frames.size(0), format_.mels}, at::kFloat);
  auto* rows = bands.mutable_data_ptr<float>();
  parallel_pieces(frames.size(0), 64, [&](int64_t begin, int64_t end) {
    const at::Tensor power = windowed_power(frames.slice(0, begin, end), window_);
    for (int64_t frame = begin; frame < end; ++frame) {
      (*filters_)(power.const_data_ptr<float>() + (frame - begin) * format_.bins(),
                  rows + frame * format_.mels);
    }
  });
  return bands;
}

at::Tensor decibels_of(const at::Tensor& power) {
  return power.clamp_min_(1e-10).log10_().mul_(10);
}

at::Tensor top_decibels_of(const at::Tensor& power) {
  const at::Tensor decibels = decibels_of(power);
  return decibels.clamp_min_(decibels.max() - 80);
}

}  // namespace mgc::dsp
