#include "dsp/spectrum.h"

#include <ATen/ATen.h>

#include <cmath>

namespace mgc::dsp {
namespace {

// Slaney's scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
const double log_step = std::log(6.4) / 27;

double slaney_hertz(double mel) {
  return mel < 15 ? mel * 200 / 3 : 1000 * std::exp(log_step * (mel - 15));
}

struct MelFilter {
  int64_t first_bin = 0;
  std::vector<float> weights;
};

// Triangles of equal area.
std::vector<MelFilter> make_mel_filters() {
  const double step = (15 + std::log(descriptor_rate / 2000.0) / log_step) / (mel_bands + 1);
  std::vector<MelFilter> filters;
  for (int band = 0; band < mel_bands; ++band) {
    const double low = slaney_hertz(step * band);
    const double centre = slaney_hertz(step * (band + 1));
    const double high = slaney_hertz(step * (band + 2));
    MelFilter& filter = filters.emplace_back(MelFilter{static_cast<int64_t>(low / bin_hertz) + 1});
    for (int64_t bin = filter.first_bin; bin < spectrum_bins; ++bin) {
      const double hertz = static_cast<double>(bin) * bin_hertz;
      if (hertz >= high) break;
      const double height =
          std::min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
      filter.weights.push_back(static_cast<float>(height * 2 / (high - low)));
    }
  }
  return filters;
}

at::Tensor power_of(const at::Tensor& spectrum) {
  at::Tensor power = at::empty(spectrum.sizes(), at::kFloat);
  const auto* parts = static_cast<const float*>(spectrum.const_data_ptr());
  auto* to = power.mutable_data_ptr<float>();
  for (int64_t at = 0, end = power.numel(); at < end; ++at)
    to[at] = parts[2 * at] * parts[2 * at] + parts[2 * at + 1] * parts[2 * at + 1];
  return power;
}

}  // namespace

void for_each_block(int64_t samples, const SampleReader& read,
                    const std::function<void(const FrameBlock&)>& use) {
  constexpr int64_t block_frames = 66;  // a clip of 3 s is two blocks
  static const at::Tensor hann =
      at::hann_window(frame_length, /*periodic=*/true, at::kDouble).to(at::kFloat);
  const int64_t frames = count_frames(samples);
  std::vector<float> padded;
  for (int64_t first = 0; first < frames; first += block_frames) {
    const Window seen =
        Framing{frame_length, frame_hop}.span(first, std::min(frames, first + block_frames));
    const int64_t start = seen.begin - frame_length / 2;
    const Window heard{std::max<int64_t>(0, start), std::min(samples, start + seen.size())};
    padded.assign(static_cast<size_t>(seen.size()), 0);
    std::ranges::copy(read(heard), padded.begin() + heard.begin - start);
    const at::Tensor framed =
        at::from_blob(padded.data(), {seen.size()}, at::kFloat).unfold(0, frame_length, frame_hop);
    use({first,
         padded,
         {heard.begin - start, heard.end - start},
         power_of(at::fft_rfft(framed * hann).contiguous())});
  }
}

void apply_mel_filters(const float* power, float* bands) {
  static const std::vector<MelFilter> filters = make_mel_filters();
  for (const MelFilter& filter : filters) {
    const float* from = power + filter.first_bin;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t at = 0; at < filter.weights.size(); ++at) sum += filter.weights[at] * from[at];
    *bands++ = sum;
  }
}

}  // namespace mgc::dsp
