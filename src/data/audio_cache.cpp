#include "mgc/data/audio_cache.h"

#include <algorithm>
#include <utility>

namespace mgc {
namespace {

class CachedStream : public AudioStream {
 public:
  CachedStream(const ScratchFile& file, uint64_t offset, uint64_t samples, int rate)
      : file_(file), offset_(offset), left_(samples), rate_(rate) {}

  [[nodiscard]] int rate() const override { return rate_; }

  size_t read(std::span<float> samples) override {
    samples = samples.first(std::min<uint64_t>(samples.size(), left_));
    file_.read(offset_, std::as_writable_bytes(samples));
    offset_ += samples.size_bytes();
    left_ -= samples.size();
    return samples.size();
  }

 private:
  const ScratchFile& file_;
  uint64_t offset_;
  uint64_t left_;
  int rate_;
};

}  // namespace

uint64_t AudioCache::bytes_for(const Track& track, int rate) {
  if (track.audio.rate == rate) return 0;
  return static_cast<uint64_t>(track_length(track, rate)) * sizeof(float);
}

std::unique_ptr<AudioStream> AudioCache::open(const Track& track, Resampling to) {
  const uint64_t bytes = bytes_for(track, to.rate);
  if (bytes == 0) return open_track(track, to);
  std::unique_lock lock(mutex_);
  const auto [position, added] = entries_.try_emplace({track.file_hash, to.rate, to.filter});
  Entry& entry = position->second;
  if (added) entry.offset = std::exchange(size_, size_ + bytes);
  lock.unlock();
  const std::lock_guard filling(entry.filling);
  if (!entry.samples) {
    const std::unique_ptr<AudioStream> audio = open_track(track, to);
    std::vector<float> piece(1 << 16);
    uint64_t done = 0;
    // Never past the track's own room, even if its file has grown since it was screened.
    while (const size_t count = audio->read(std::span(piece).first(
               std::min<uint64_t>(piece.size(), bytes / sizeof(float) - done)))) {
      file_.write(entry.offset + done * sizeof(float),
                  std::as_bytes(std::span(piece).first(count)));
      done += count;
    }
    entry.samples = done;
  }
  return std::make_unique<CachedStream>(file_, entry.offset, *entry.samples, to.rate);
}

}  // namespace mgc
