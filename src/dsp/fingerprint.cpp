#include "mgc/dsp/fingerprint.h"

#include <array>
#include <cmath>
#include <deque>
#include <numeric>

#include "dsp/spectrum.h"
#include "mgc/audio/resampler.h"

namespace mgc::dsp {
namespace {

constexpr int fingerprint_rate = 4000;
// Long frames that overlap widely hardly notice where a recording was cut.
constexpr Framing fingerprint_framing{1024,
                                      static_cast<int64_t>(fingerprint_rate / words_per_second)};
constexpr size_t frames_apart = 4;
constexpr double silent_energy = 1e-5;  // about 100 dB below full scale

using BandEnergies = std::array<double, 33>;

// From 200 to 1,800 Hz, which every codec keeps, evenly in pitch.
BandEnergies band_energies(const float* power) {
  static const auto edges = [] {
    std::array<int64_t, BandEnergies().size() + 1> bins{};
    for (double band = 0; int64_t& bin : bins)
      bin = std::llround(200 * std::pow(9, band++ / 33) * fingerprint_framing.length /
                         fingerprint_rate);
    return bins;
  }();
  BandEnergies energies{};
  for (size_t band = 0; band < energies.size(); ++band)
    energies[band] = std::reduce(power + edges[band], power + edges[band + 1]);
  return energies;
}

uint32_t word_for(const BandEnergies& before, const BandEnergies& now) {
  if (std::reduce(now.begin(), now.end()) < silent_energy) return 0;
  uint32_t word = 0;
  for (size_t band = 0; band + 1 < now.size(); ++band)
    word |= static_cast<uint32_t>(now[band] * before[band + 1] > now[band + 1] * before[band])
            << band;
  return word;
}

}  // namespace

Fingerprint fingerprint(std::unique_ptr<AudioStream> audio) {
  constexpr int64_t block = 64;
  WindowReader reader(resampled(std::move(audio), {fingerprint_rate, Filter::soxr}));
  Fingerprint words;
  std::deque<BandEnergies> recent;
  for (int64_t first = 0;; first += block) {
    std::vector<float> samples = reader.read(fingerprint_framing.span(first, first + block));
    if (std::ssize(samples) < fingerprint_framing.length) return words;
    const at::Tensor power = frame_power(samples, fingerprint_framing, at::kFloat);
    for (int64_t frame = 0; frame < power.size(0); ++frame) {
      recent.push_back(band_energies(power.const_data_ptr<float>() + frame * power.size(1)));
      if (recent.size() <= frames_apart) continue;
      words.push_back(word_for(recent.front(), recent.back()));
      recent.pop_front();
    }
    if (power.size(0) < block) return words;
  }
}

}  // namespace mgc::dsp
