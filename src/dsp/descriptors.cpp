#include "mgc/dsp/descriptors.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numbers>

#include "dsp/spectrum.h"
#include "mgc/core/moments.h"
#include "mgc/dsp/mel_spectrogram.h"

namespace mgc::dsp {
namespace {

constexpr int64_t coefficients = 20;
constexpr int64_t hops_in_frame = frame_length / frame_hop;
// A spectrogram of up to three minutes, which is 32 MB, is kept for the chroma.
constexpr int64_t most_kept_frames = 7800;

struct FrameMoments {
  Moments chroma, rms, centroid, bandwidth, rolloff, crossings;
};

// Frames overlap, so each hop is summed once.
void add_waveform(const FrameBlock& block, FrameMoments& moments) {
  std::vector<uint8_t> negative(block.samples.size());
  std::ranges::transform(block.samples, negative.begin(),
                         [](float sample) { return sample < -1e-10F; });
  // For the crossings, librosa pads with the first and the last sample.
  std::fill_n(negative.begin(), block.audio.begin, negative[block.audio.begin]);
  std::fill(negative.begin() + block.audio.end, negative.end(), negative[block.audio.end - 1]);
  std::vector<double> energies;
  std::vector<int> crossings;  // inside each hop
  for (size_t start = 0; start < negative.size(); start += frame_hop) {
    float energy = 0;
    int count = 0;
#pragma omp simd reduction(+ : energy)
    for (size_t at = start; at < start + frame_hop; ++at)
      energy += block.samples[at] * block.samples[at];
    for (size_t at = start + 1; at < start + frame_hop; ++at)
      count += negative[at] ^ negative[at - 1];
    energies.push_back(energy);
    crossings.push_back(count);
  }
  for (int64_t frame = 0; frame < block.power.size(0); ++frame) {
    double energy = 0;
    double count = 0;
    for (int64_t hop = frame; hop < frame + hops_in_frame; ++hop) {
      energy += energies[hop];
      count += crossings[hop];
      if (hop > frame) count += negative[hop * frame_hop] ^ negative[hop * frame_hop - 1];
    }
    moments.rms.add(std::sqrt(energy / frame_length));
    moments.crossings.add(count / frame_length);
  }
}

void add_spectral_shape(const float* magnitude, FrameMoments& moments) {
  constexpr int bins = spectrum_bins;
  float total = 0;
  float weighted = 0;
#pragma omp simd reduction(+ : total, weighted) simdlen(16)
  for (int bin = 0; bin < bins; ++bin) {
    total += magnitude[bin];
    weighted += magnitude[bin] * static_cast<float>(bin);
  }
  const float divisor = std::max(total, std::numeric_limits<float>::min());
  const float centroid = weighted / divisor;
  float spread = 0;
#pragma omp simd reduction(+ : spread) simdlen(16)
  for (int bin = 0; bin < bins; ++bin) {
    const float distance = static_cast<float>(bin) - centroid;
    spread += magnitude[bin] * distance * distance;
  }
  int edge = 0;
  for (float below = magnitude[0]; below < 0.85F * total && edge + 1 < bins;)
    below += magnitude[++edge];
  moments.centroid.add(centroid * bin_hertz);
  moments.bandwidth.add(std::sqrt(spread / divisor) * bin_hertz);
  moments.rolloff.add(edge * bin_hertz);
}

// [mel_bands, coefficients]: the orthonormal DCT of type 2.
at::Tensor make_dct() {
  const at::Tensor angles =
      at::outer(at::arange(mel_bands, at::kDouble) + 0.5, at::arange(coefficients, at::kDouble));
  const at::Tensor basis =
      (angles * (std::numbers::pi / mel_bands)).cos() * std::sqrt(2.0 / mel_bands);
  basis.select(1, 0) /= std::numbers::sqrt2;
  return basis.to(at::kFloat);
}

void add_all(const at::Tensor& tensor, std::span<Moments> moments) {
  add_in_turn({tensor.const_data_ptr<float>(), static_cast<size_t>(tensor.numel())}, moments);
}

}  // namespace

const std::vector<std::string>& descriptor_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    const auto add = [&](const std::string& name) {
      all.insert(all.end(), {name + "_mean", name + "_var"});
    };
    for (const char* name : {"chroma_stft", "rms", "spectral_centroid", "spectral_bandwidth",
                             "rolloff", "zero_crossing_rate"})
      add(name);
    all.emplace_back("tempo");
    for (int number = 1; number <= coefficients; ++number) add(fmt::format("mfcc{}", number));
    return all;
  }();
  return names;
}

std::vector<float> describe(int64_t samples, const std::function<SampleReader()>& open) {
  static const MelFilters mel_filters({});
  const int64_t frames = SpectrogramFormat().frames(samples);
  FrameMoments moments;
  Chroma chroma;
  std::vector<at::Tensor> kept;
  const at::Tensor mel = at::empty({frames, mel_bands}, at::kFloat);
  for_each_block({}, at::kFloat, samples, open(), [&](const FrameBlock& block) {
    add_waveform(block, moments);
    const at::Tensor magnitude = block.power.sqrt();
    for (int64_t frame = 0; frame < block.power.size(0); ++frame) {
      add_spectral_shape(magnitude.const_data_ptr<float>() + frame * spectrum_bins, moments);
      mel_filters(block.power.const_data_ptr<float>() + frame * spectrum_bins,
                  mel.mutable_data_ptr<float>() + (block.first + frame) * mel_bands);
    }
    chroma.hear(block.power);
    if (frames <= most_kept_frames) kept.push_back(block.power);
  });
  const auto add_chroma = [&](const at::Tensor& power) {
    add_all(chroma(power), {&moments.chroma, 1});
  };
  std::ranges::for_each(kept, add_chroma);
  if (kept.empty())
    for_each_block({}, at::kFloat, samples, open(),
                   [&](const FrameBlock& block) { add_chroma(block.power); });

  const at::Tensor decibels = top_decibels_of(mel);
  static const at::Tensor dct = make_dct();
  std::array<Moments, coefficients> mfcc;
  add_all(decibels.mm(dct), mfcc);

  std::vector<float> values;
  const auto append = [&](const Moments& one) {
    values.insert(values.end(),
                  {static_cast<float>(one.mean()), static_cast<float>(one.variance())});
  };
  for (const Moments& one : {moments.chroma, moments.rms, moments.centroid, moments.bandwidth,
                             moments.rolloff, moments.crossings})
    append(one);
  values.push_back(static_cast<float>(estimate_tempo(decibels)));
  for (const Moments& one : mfcc) append(one);
  return values;
}

std::vector<float> merge_descriptors(std::span<const float> rows) {
  const std::vector<std::string>& names = descriptor_names();
  std::vector<Moments> columns(names.size());
  add_in_turn(rows, columns);
  std::vector<float> merged;
  for (size_t column = 0; column < names.size(); ++column) {
    const double between_parts =
        names[column].ends_with("_var") ? columns[column - 1].variance() : 0;
    merged.push_back(static_cast<float>(columns[column].mean() + between_parts));
    if (names[column] != "tempo") continue;
    // A part is often heard at half or twice the tempo, and a mean would be neither.
    std::vector<float> tempi;
    for (size_t at = column; at < rows.size(); at += names.size()) tempi.push_back(rows[at]);
    std::ranges::sort(tempi);
    merged.back() = tempi[tempi.size() / 2];
  }
  return merged;
}

}  // namespace mgc::dsp
