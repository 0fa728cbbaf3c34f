#pragma once

#include "mgc/audio/levels.h"
#include "mgc/features/extractor.h"

namespace mgc {

/// An audio file that has been decoded to its end, so that its faults have shown. One of a song's
/// length keeps its samples, and is not decoded again.
class HeardFile {
 public:
  explicit HeardFile(const fs::path& file);

  [[nodiscard]] const Track& track() const { return track_; }
  [[nodiscard]] const Levels& levels() const { return levels_; }
  /// Neither may outlive this.
  [[nodiscard]] Extractor::Source source() const { return {.track = track_, .samples = samples_}; }
  [[nodiscard]] std::unique_ptr<AudioStream> open() const;

 private:
  Track track_;
  Levels levels_;
  std::vector<float> samples_;
};

}  // namespace mgc
