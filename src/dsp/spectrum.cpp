#include "dsp/spectrum.h"

#include <ATen/ATen.h>

#include <cmath>

#include "mgc/dsp/mel_spectrogram.h"

namespace mgc::dsp {
namespace {

// Slaney's scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
const double log_step = std::log(6.4) / 27;

double slaney_hertz(double mel) {
  return mel < 15 ? mel * 200 / 3 : 1000 * std::exp(log_step * (mel - 15));
}

double slaney_mel(double hertz) {
  return hertz < 1000 ? hertz * 3 / 200 : 15 + std::log(hertz / 1000) / log_step;
}

// But for a factor, which equal steps do not mind.
double htk_mel(double hertz) {
  return std::log1p(hertz / 700);
}

double htk_hertz(double mel) {
  return 700 * std::expm1(mel);
}

template <typename Part>
at::Tensor power_of(const at::Tensor& spectrum) {
  at::Tensor power = at::empty(spectrum.sizes(), at::kFloat);
  const auto* parts = static_cast<const Part*>(spectrum.const_data_ptr());
  auto* to = power.mutable_data_ptr<float>();
  for (int64_t at = 0, end = power.numel(); at < end; ++at)
    to[at] =
        static_cast<float>(parts[2 * at] * parts[2 * at] + parts[2 * at + 1] * parts[2 * at + 1]);
  return power;
}

}  // namespace

at::Tensor frame_power(std::span<float> samples, const Framing& framing, at::ScalarType type) {
  thread_local at::Tensor hann;
  if (!hann.defined() || hann.numel() != framing.length || hann.scalar_type() != type)
    hann = at::hann_window(framing.length, /*periodic=*/true, at::kDouble).to(type);
  const at::Tensor framed = at::from_blob(samples.data(), {std::ssize(samples)}, at::kFloat)
                                .to(type)
                                .unfold(0, framing.length, framing.hop);
  return windowed_power(framed, hann);
}

at::Tensor windowed_power(const at::Tensor& frames, const at::Tensor& window) {
  const at::Tensor spectrum = at::fft_rfft(frames * window).contiguous();
  return window.scalar_type() == at::kFloat ? power_of<float>(spectrum)
                                            : power_of<double>(spectrum);
}

void for_each_block(const SpectrogramFormat& format, at::ScalarType type, int64_t samples,
                    const SampleReader& read, const std::function<void(const FrameBlock&)>& use) {
  constexpr int64_t block_frames = 66;  // a clip of 3 s is two blocks

  const int64_t frames = format.frames(samples);
  std::vector<float> padded;
  for (int64_t first = 0; first < frames; first += block_frames) {
    const Window seen =
        Framing{format.fft, format.hop}.span(first, std::min(frames, first + block_frames));
    const int64_t start = seen.begin - format.fft / 2;
    const Window heard{std::max<int64_t>(0, start), std::min(samples, start + seen.size())};
    padded.assign(static_cast<size_t>(seen.size()), 0);
    std::ranges::copy(read(heard), padded.begin() + heard.begin - start);
    use({first,
         padded,
         {heard.begin - start, heard.end - start},
         frame_power(padded, {format.fft, format.hop}, type)});
  }
}

MelFilters::MelFilters(const SpectrogramFormat& format) {
  const auto to_mel = format.htk ? htk_mel : slaney_mel;
  const auto to_hertz = format.htk ? htk_hertz : slaney_hertz;
  const double lowest = to_mel(format.lowest_hertz);
  const double step =
      (to_mel(format.highest_hertz > 0 ? format.highest_hertz : format.rate / 2.0) - lowest) /
      static_cast<double>(format.mels + 1);
  const double spacing = format.rate / static_cast<double>(format.fft);
  for (int band = 0; band < format.mels; ++band) {
    const double low = to_hertz(lowest + step * band);
    const double centre = to_hertz(lowest + step * (band + 1));
    const double high = to_hertz(lowest + step * (band + 2));
    Triangle& triangle = triangles_.emplace_back(Triangle{static_cast<int64_t>(low / spacing) + 1});
    for (int64_t bin = triangle.first_bin; bin < format.bins(); ++bin) {
      const double hertz = static_cast<double>(bin) * spacing;
      if (hertz >= high) break;
      const double height =
          std::min((hertz - low) / (centre - low), (high - hertz) / (high - centre));
      triangle.weights.push_back(
          static_cast<float>(format.htk ? height : height * 2 / (high - low)));
    }
  }
}

void MelFilters::operator()(const float* power, float* bands) const {
  for (const Triangle& triangle : triangles_) {
    const float* from = power + triangle.first_bin;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t at = 0; at < triangle.weights.size(); ++at) sum += triangle.weights[at] * from[at];
    *bands++ = sum;
  }
}

std::vector<float> spectrogram(const SpectrogramFormat& format, int64_t samples,
                               const SampleReader& read) {
  const MelFilters mel_filters(format);
  std::vector<float> values(static_cast<size_t>(format.frames(samples) * format.bands()));
  for_each_block(format, at::kDouble, samples, read, [&](const FrameBlock& block) {
    for (int64_t frame = 0; frame < block.power.size(0); ++frame) {
      const float* power = block.power.const_data_ptr<float>() + frame * format.bins();
      float* bands = values.data() + (block.first + frame) * format.bands();
      if (format.mels > 0) mel_filters(power, bands);
      if (format.mels == 0) std::copy_n(power, format.bins(), bands);
    }
  });
  top_decibels_of(at::from_blob(values.data(), {std::ssize(values)}, at::kFloat));
  return values;
}

}  // namespace mgc::dsp
