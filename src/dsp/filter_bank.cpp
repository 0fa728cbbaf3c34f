#include "mgc/dsp/filter_bank.h"

#include <ATen/ATen.h>

#include <bit>
#include <cmath>
#include <limits>

namespace mgc::dsp {
namespace {

constexpr double lowest_frequency = 20;
constexpr double preemphasis = 0.97;

at::Tensor to_mel(const at::Tensor& hertz) {
  return 1127 * at::log1p(hertz / 700);
}

}  // namespace

KaldiFilterBank::KaldiFilterBank(int rate, int64_t bins)
    : framing_(kaldi_framing(rate)),
      fft_size_(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(framing_.length)))),
      window_(at::hann_window(framing_.length, /*periodic=*/false, at::kDouble)) {
  // Triangles that are straight on the mel scale, not in hertz.
  const at::Tensor mels = to_mel(at::linspace(0, rate / 2.0, fft_size_ / 2 + 1, at::kDouble));
  const at::Tensor low = to_mel(at::scalar_tensor(lowest_frequency, at::kDouble));
  const at::Tensor step = (mels[-1] - low) / static_cast<double>(bins + 1);
  const at::Tensor centres = low + step * at::arange(1, bins + 1, at::kDouble);
  filters_ = (1 - (mels.unsqueeze(1) - centres).abs() / step).clamp_min(0);
}

// In float64: the logarithm magnifies rounding in the nearly empty bands of lossy audio.
at::Tensor KaldiFilterBank::operator()(const at::Tensor& samples) const {
  at::Tensor frames = samples.to(at::kDouble).unfold(0, framing_.length, framing_.hop);
  frames = frames - frames.mean(1, /*keepdim=*/true);
  const at::Tensor previous = at::cat({frames.slice(1, 0, 1), frames.slice(1, 0, -1)}, 1);
  frames.sub_(previous, preemphasis).mul_(window_);
  const at::Tensor spectrum = at::fft_rfft(frames, fft_size_);
  const at::Tensor power = at::real(spectrum).square().add_(at::imag(spectrum).square());
  return power.mm(filters_).clamp_min_(std::numeric_limits<float>::epsilon()).log_().to(at::kFloat);
}

}  // namespace mgc::dsp
