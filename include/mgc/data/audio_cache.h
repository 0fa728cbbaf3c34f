#pragma once

#include <map>
#include <mutex>

#include "mgc/data/screening.h"

namespace mgc {

/// Resampled tracks in a scratch file, so that several encoders can share one resampling.
class AudioCache {
 public:
  explicit AudioCache(const fs::path& folder) : file_(folder) {}

  /// The same samples as open_track gives. The stream must not outlive the cache. Threads may share
  /// the call.
  std::unique_ptr<AudioStream> open(const Track& track, Resampling to);

  /// The disk space that `open` takes for this track.
  static uint64_t bytes_for(const Track& track, int rate);

 private:
  struct Entry {
    std::mutex filling;
    uint64_t offset = 0;
    std::optional<uint64_t> samples;
  };

  ScratchFile file_;
  std::mutex mutex_;
  uint64_t size_ = 0;
  std::map<std::tuple<std::string, int, Filter>, Entry> entries_;  // by file hash and resampling
};

}  // namespace mgc
