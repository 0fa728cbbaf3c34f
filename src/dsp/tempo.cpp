// librosa.feature.tempo: the period at which the onsets best resemble themselves, under a prior
// around 120 beats a minute.

#include <ATen/ATen.h>

#include <cmath>

#include "dsp/spectrum.h"

namespace mgc::dsp {
namespace {

constexpr int64_t lags = int64_t{8} * descriptor_rate / frame_hop;  // eight seconds

// The mean rise of the bands from frame to frame, with half a window added at each end.
at::Tensor padded_onsets(const at::Tensor& decibels) {
  // librosa delays a rise by half a frame's length.
  constexpr int64_t delay = 1 + frame_length / 2 / frame_hop;
  const int64_t frames = decibels.size(0);
  at::Tensor onsets = at::zeros({frames + lags}, at::kFloat);
  if (frames <= delay) return onsets;
  const at::Tensor rises =
      decibels.slice(0, 0, frames - delay + 1).diff(1, 0).clamp_min_(0).mean(1);
  onsets.narrow(0, lags / 2 + delay, frames - delay).copy_(rises);
  onsets.slice(0, lags / 2 + frames)
      .copy_(rises[-1] * at::arange(lags / 2 - 1, -1, -1) / (lags / 2));
  return onsets;
}

// The mean of the windows' autocorrelations, each over its value at no lag. Their power spectra
// can be averaged instead, which leaves a single inverse transform.
at::Tensor mean_tempogram(const at::Tensor& onsets) {
  constexpr int64_t fft_size = 768;  // at least 2 × lags - 1, so that nothing wraps around
  static const at::Tensor hann = at::hann_window(lags, /*periodic=*/true, at::kFloat);
  const int64_t frames = onsets.size(0) - lags;
  at::Tensor sum = at::zeros({fft_size / 2 + 1, 2}, at::kDouble);
  for (const at::Tensor& block : onsets.unfold(0, lags, 1).slice(0, 0, frames).split(132)) {
    const at::Tensor windows = block * hann;
    const at::Tensor weights = windows.square().sum(1).clamp_min_(1e-30).reciprocal_();
    const at::Tensor squares =
        at::view_as_real(at::fft_rfft(windows, fft_size)).flatten(1).square_();
    sum += squares.t().mv(weights).view({-1, 2});
  }
  return at::fft_irfft(sum.sum(1), fft_size).slice(0, 0, lags) / frames;
}

}  // namespace

double estimate_tempo(const at::Tensor& decibels) {
  const at::Tensor tempogram = mean_tempogram(padded_onsets(decibels)).clamp_min(0);
  double tempo = 0;
  double best = -HUGE_VAL;
  for (int64_t lag = 1; lag < lags; ++lag) {
    const double bpm = 60.0 * descriptor_rate / static_cast<double>(frame_hop * lag);
    const double octaves = std::log2(bpm / 120);
    const double score =
        std::log1p(1e6 * tempogram.const_data_ptr<double>()[lag]) - octaves * octaves / 2;
    if (bpm < 320 && score > best) {
      best = score;
      tempo = bpm;
    }
  }
  return tempo;
}

}  // namespace mgc::dsp
