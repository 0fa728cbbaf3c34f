#include <ATen/ATen.h>

#include <cmath>
#include <mutex>

#include "dsp/spectrum.h"

namespace mgc::dsp {
namespace {

constexpr double lowest_a = 27.5;  // hertz
constexpr size_t tunings = 100;    // a cent apart, from -50 up

// [spectrum_bins, 12]. Each bin spreads over the pitch classes as a Gaussian of its own width, and
// counts less the further it is from the fifth octave.
at::Tensor make_chroma_filters(size_t tuning) {
  const at::Tensor hertz = at::arange(spectrum_bins + 1, at::kDouble) * bin_hertz;
  const at::Tensor edges =
      12 * (hertz / lowest_a).log2() - (static_cast<double>(tuning) / tunings - 0.5);
  edges[0] = edges[1] - 18;  // 0 Hz has no pitch
  const at::Tensor widths = edges.diff().clamp_min(1).unsqueeze(1);
  const at::Tensor semitones = edges.slice(0, 0, spectrum_bins).unsqueeze(1);
  const at::Tensor distances = (semitones - at::arange(12, at::kDouble) + 6).remainder(12) - 6;
  const at::Tensor bumps = (-0.5 * (2 * distances / widths).square()).exp();
  const at::Tensor by_octave = (-0.5 * ((semitones / 12 - 5) / 2).square()).exp();
  const at::Tensor filters = bumps / bumps.square().sum(1, /*keepdim=*/true).sqrt() * by_octave;
  return filters.masked_fill(filters < 1e-12, 0)
      .to(at::kFloat);  // no slow denormals in matrix multiplications
}

at::Tensor chroma_filters(size_t tuning) {
  static std::mutex mutex;
  static std::array<at::Tensor, tunings> made;
  const std::lock_guard lock(mutex);
  if (!made.at(tuning).defined()) made[tuning] = make_chroma_filters(tuning);
  return made[tuning];
}

}  // namespace

// Notes the peaks from 150 Hz to 4 kHz that reach a tenth of their frame's highest.
void Chroma::hear(const at::Tensor& power) {
  constexpr auto first_bin = static_cast<int64_t>(150 / bin_hertz) + 1;
  constexpr auto last_bin = static_cast<int64_t>(4000 / bin_hertz);
  const at::Tensor highest = power.amax(1);
  const float* frame = power.const_data_ptr<float>();
  for (int64_t index = 0; index < power.size(0); ++index, frame += spectrum_bins) {
    const float least = 0.1F * highest.const_data_ptr<float>()[index];
    for (int64_t bin = first_bin; bin <= last_bin; ++bin) {
      const float here = frame[bin];
      if (!(here > least && here > frame[bin - 1] && here >= frame[bin + 1])) continue;
      // The top of the parabola through the three bins.
      const float slope = (frame[bin + 1] - frame[bin - 1]) / 2;
      const float curvature = frame[bin + 1] + frame[bin - 1] - 2 * here;
      const float shift = std::abs(slope) < std::abs(curvature) ? -slope / curvature : 0;
      const Peak peak{static_cast<float>((static_cast<double>(bin) + shift) * bin_hertz),
                      here + slope * shift / 2};
      if (std::isfinite(peak.power)) peaks_.push_back(peak);
    }
  }
}

// The commonest distance from a semitone, among the stronger half of the peaks.
size_t Chroma::estimate_tuning() {
  if (peaks_.empty()) return tunings / 2;
  const auto middle = peaks_.begin() + std::ssize(peaks_) / 2;
  std::ranges::nth_element(peaks_, middle, {}, &Peak::power);
  std::array<int64_t, tunings> counts{};
  for (const Peak& peak : peaks_) {
    if (peak.power < middle->power) continue;
    const float semitones = 12 * std::log2(peak.hertz / static_cast<float>(lowest_a));
    ++counts[static_cast<size_t>((static_cast<double>(semitones) + 0.5) * tunings) % tunings];
  }
  return static_cast<size_t>(std::ranges::max_element(counts) - counts.begin());
}

at::Tensor Chroma::operator()(const at::Tensor& power) {
  if (!filters_.defined()) filters_ = chroma_filters(estimate_tuning());
  const at::Tensor energy = power.mm(filters_);
  return energy / energy.amax(1, /*keepdim=*/true).clamp_min(std::numeric_limits<float>::min());
}

}  // namespace mgc::dsp
