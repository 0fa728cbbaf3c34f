#include "mgc/data/synthetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "mgc/audio/wav_writer.h"
#include "mgc/core/parallel.h"
#include "mgc/core/random.h"

namespace mgc {
namespace {

// GTZAN's rate, so that the corpus goes through the resampler too.
constexpr int corpus_rate = 22'050;

struct Style {
  const char* name;
  double pitch;  // Hz
  double notes_per_second;
  double decay;  // per second
  int harmonics;
  double noise;
};

constexpr std::array<Style, 4> styles{{{"synthetic-bells", 880, 3, 6, 1, 0.01},
                                       {"synthetic-drone", 110, 0.5, 0.2, 8, 0.02},
                                       {"synthetic-drums", 70, 6, 12, 2, 0.8},
                                       {"synthetic-plucks", 330, 8, 10, 5, 0.03}}};

class Tune : public AudioStream {
 public:
  Tune(const Style& style, int64_t samples, Random random)
      : style_(style), samples_(samples), random_(random) {
    style_.notes_per_second *= random_.uniform(0.8, 1.25);
  }

  [[nodiscard]] int rate() const override { return corpus_rate; }

  size_t read(std::span<float> samples) override {
    const auto note_length = static_cast<int64_t>(corpus_rate / style_.notes_per_second);
    samples = samples.first(std::min(samples.size(), static_cast<size_t>(samples_ - position_)));
    for (float& sample : samples) {
      const int64_t age = position_++ % note_length;
      if (age == 0) pitch_ = style_.pitch * std::exp2(random_.uniform(-0.5, 0.5));
      const double time = static_cast<double>(age) / corpus_rate;
      double value = style_.noise * random_.uniform(-1, 1);
      for (int harmonic = 1; harmonic <= style_.harmonics; ++harmonic) {
        value += std::sin(2 * std::numbers::pi * pitch_ * harmonic * time) / harmonic;
      }
      sample = static_cast<float>(0.3 * value * std::exp(-style_.decay * time));
    }
    return samples.size();
  }

 private:
  Style style_;
  int64_t samples_;
  Random random_;
  int64_t position_ = 0;
  double pitch_ = 0;
};

}  // namespace

int write_synthetic_corpus(const fs::path& out, int tracks, double seconds, uint64_t seed) {
  prepare_output_folder(out);
  const auto samples = static_cast<int64_t>(seconds * corpus_rate);
  const int count = tracks * static_cast<int>(styles.size());
  parallel_for(count, [&](int64_t file) {
    const Style& style = styles.at(static_cast<size_t>(file / tracks));
    const std::string name = fmt::format("{0}/{0}.{1:05}.wav", style.name, file % tracks);
    require_replaceable_wav(out / name);
    Tune tune(style, samples, Random(seed, name));
    write_wav(out / name, tune, samples);
  });
  return count;
}

}  // namespace mgc
