#include "mgc/audio/recording.h"

#include "audio/codecs.h"

namespace mgc {
namespace {

class Interleaved : public Codec {
 public:
  Interleaved(const std::string& name, std::span<const float> values, int64_t rate, int channels)
      : Codec(name), values_(stream_of(values, 0)) {
    set_layout(rate, channels);
  }

 private:
  size_t decode(std::span<float> interleaved) override { return values_->read(interleaved); }
  void finish() override {}

  std::unique_ptr<AudioStream> values_;
};

}  // namespace

Recording Recording::of(std::string name, std::span<const float> interleaved, int64_t rate,
                        int channels) {
  if (interleaved.empty()) throw InputError("{} is empty.", name);
  Interleaved audio(name, interleaved, rate, channels);
  // A codec judges the whole only once it is asked for more than there is.
  std::vector<float> samples(interleaved.size() / channels + 1);
  samples.resize(audio.read(samples));
  return {std::move(name), audio.rate(), std::move(samples)};
}

}  // namespace mgc
