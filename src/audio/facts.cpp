#include "mgc/audio/facts.h"

#include "mgc/core/hash.h"

namespace mgc {
namespace {

class ObservedStream : public AudioStream {
 public:
  ObservedStream(AudioStream& source, std::function<void(std::span<const float>)> observe)
      : source_(source), observe_(std::move(observe)) {}

  [[nodiscard]] int rate() const override { return source_.rate(); }

  size_t read(std::span<float> samples) override {
    const size_t count = source_.read(samples);
    observe_(samples.first(count));
    return count;
  }

 private:
  AudioStream& source_;
  std::function<void(std::span<const float>)> observe_;
};

}  // namespace

std::unique_ptr<AudioStream> observed(AudioStream& source,
                                      std::function<void(std::span<const float>)> observe) {
  return std::make_unique<ObservedStream>(source, std::move(observe));
}

AudioFacts examine_audio(const fs::path& path,
                         const std::function<void(std::unique_ptr<AudioStream>)>& listen) {
  const auto source = open_audio(path);
  AudioFacts facts{source->rate()};
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(&facts.rate, 1)));
  const auto examine = [&](std::span<const float> samples) {
    hasher.add(std::as_bytes(samples));
    facts.samples += std::ssize(samples);
  };
  if (listen) listen(observed(*source, examine));
  ObservedStream stream(*source, examine);
  for (std::vector<float> rest(1 << 15); stream.read(rest) > 0;) continue;
  if (facts.samples == 0) throw InputError("{} holds no samples.", path.string());
  facts.recording = hasher.digest();
  return facts;
}

}  // namespace mgc
