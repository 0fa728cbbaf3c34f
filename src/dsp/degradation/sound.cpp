#include "dsp/degradation/sound.h"

#include <algorithm>

namespace mgc::dsp {
namespace {

class GeneratedStream : public AudioStream {
 public:
  GeneratedStream(int rate, int64_t samples, Generator generate)
      : rate_(rate), left_(static_cast<size_t>(samples)), generate_(std::move(generate)) {}

  [[nodiscard]] int rate() const override { return rate_; }

  size_t read(std::span<float> samples) override {
    samples = samples.first(std::min(samples.size(), left_));
    generate_(samples);
    left_ -= samples.size();
    return samples.size();
  }

 private:
  int rate_;
  size_t left_;
  Generator generate_;
};

}  // namespace

Sound generated(int rate, int64_t samples, std::function<Generator()> start) {
  return {[=, start = std::move(start)] {
            return std::make_unique<GeneratedStream>(rate, samples, start());
          },
          rate, samples};
}

Generator play(const Sound& sound) {
  return [stream = std::shared_ptr(sound.open())](std::span<float> samples) {
    std::ranges::fill(samples.subspan(stream->read(samples)), 0);
  };
}

Sound held(const Sound& sound) {
  if (sound.samples > 1 << 22) return sound;
  const auto all = std::make_shared<std::vector<float>>(sound.samples);
  play(sound)(*all);
  return generated(sound.rate, sound.samples, [all] {
    return [all, next = all->cbegin()](std::span<float> samples) mutable {
      next = std::ranges::copy_n(next, std::ssize(samples), samples.begin()).in;
    };
  });
}

Sound mapped(const Sound& sound, std::function<float(float)> function) {
  return generated(sound.rate, sound.samples, [sound, function = std::move(function)] {
    return [input = play(sound), function](std::span<float> samples) {
      input(samples);
      std::ranges::transform(samples, samples.begin(),
                             std::cref(function));  // which may have a state
    };
  });
}

Sound at_rate(const Sound& sound, int rate) {
  return {[=] { return resampled(sound.open(), {rate, Filter::soxr_steep}); }, rate,
          resampled_length(sound.samples, sound.rate, rate)};
}

Sound with_length(const Sound& sound, int64_t samples) {
  return generated(sound.rate, samples, [sound] { return play(sound); });
}

}  // namespace mgc::dsp
