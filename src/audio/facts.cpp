#include "mgc/audio/facts.h"

#include "mgc/core/hash.h"

namespace mgc {
namespace {

class ExaminedStream : public AudioStream {
 public:
  ExaminedStream(AudioStream& source, Hasher& hasher, int64_t& samples)
      : source_(source), hasher_(hasher), samples_(samples) {}

  [[nodiscard]] int rate() const override { return source_.rate(); }

  size_t read(std::span<float> samples) override {
    const size_t count = source_.read(samples);
    hasher_.add(std::as_bytes(samples.first(count)));
    samples_ += static_cast<int64_t>(count);
    return count;
  }

 private:
  AudioStream& source_;
  Hasher& hasher_;
  int64_t& samples_;
};

}  // namespace

AudioFacts examine_audio(const fs::path& path,
                         const std::function<void(std::unique_ptr<AudioStream>)>& listen) {
  const auto source = open_audio(path);
  AudioFacts facts{source->rate()};
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(&facts.rate, 1)));
  ExaminedStream stream(*source, hasher, facts.samples);
  if (listen) listen(std::make_unique<ExaminedStream>(stream));
  for (std::vector<float> rest(1 << 15); stream.read(rest) > 0;) continue;
  if (facts.samples == 0) throw InputError("{} holds no samples.", path.string());
  facts.recording = hasher.digest();
  return facts;
}

}  // namespace mgc
