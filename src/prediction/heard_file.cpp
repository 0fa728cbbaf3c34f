#include "mgc/prediction/heard_file.h"

namespace mgc {
namespace {

// Six minutes at 44.1 kHz, in 67 MB.
constexpr size_t most_kept = 1 << 24;

/// Keeps the first samples that pass through it.
class KeepingStream : public AudioStream {
 public:
  KeepingStream(AudioStream& source, std::vector<float>& kept) : source_(source), kept_(kept) {
    kept_.reserve(most_kept);
  }

  [[nodiscard]] int rate() const override { return source_.rate(); }

  size_t read(std::span<float> samples) override {
    const size_t count = source_.read(samples);
    kept_.append_range(samples.first(std::min(count, most_kept - kept_.size())));
    return count;
  }

 private:
  AudioStream& source_;
  std::vector<float>& kept_;
};

}  // namespace

HeardFile::HeardFile(const fs::path& file) : track_{.source = file, .file_hash = hash_file(file)} {
  track_.audio = examine_audio(file, [&](const std::unique_ptr<AudioStream>& audio) {
    KeepingStream keeping(*audio, samples_);
    levels_ = measure_levels(keeping);
  });
  if (std::ssize(samples_) < track_.audio.samples) samples_ = std::vector<float>();
}

std::unique_ptr<AudioStream> HeardFile::open() const {
  return samples_.empty() ? open_audio(track_.source) : stream_of(samples_, track_.audio.rate);
}

}  // namespace mgc
