#include "mgc/prediction/heard_file.h"

namespace mgc {

HeardFile::HeardFile(const fs::path& file) : track_{.source = file} {
  constexpr size_t most_kept = 1 << 24;  // six minutes at 44.1 kHz, in 67 MB
  samples_.reserve(most_kept);
  const auto keep = [&](std::span<const float> more) {
    samples_.append_range(more.first(std::min(more.size(), most_kept - samples_.size())));
  };
  track_.audio = examine_audio(file, [&](const std::unique_ptr<AudioStream>& audio) {
    levels_ = measure_levels(*observed(*audio, keep));
  });
  if (std::ssize(samples_) == track_.audio.samples) return;
  samples_ = std::vector<float>();
  track_.file_hash = hash_file(file);  // so that a change shows when it is decoded again
}

std::unique_ptr<AudioStream> HeardFile::open() const {
  return samples_.empty() ? open_audio(track_.source) : stream_of(samples_, track_.audio.rate);
}

}  // namespace mgc
