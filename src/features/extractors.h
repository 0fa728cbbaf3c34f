#pragma once

#include "mgc/audio/windows.h"
#include "mgc/features/extractor.h"

namespace mgc {

// A new extractor is one such function, and one line in extractor.cpp.
std::unique_ptr<Extractor> make_encoder_extractor(const ExtractorSettings& settings,
                                                  nn::Device device, Download download);
std::unique_ptr<Extractor> make_handcrafted_extractor(const ExtractorSettings& settings);

/// Reads windows of a screened track in order, and refuses a file that has changed since.
class TrackReader {
 public:
  TrackReader(const Track& track, Resampling resampling, AudioCache* cache);

  std::vector<float> read(const Window& window);
  /// Call it after the last window.
  void require_unchanged() const;

 private:
  [[noreturn]] void fail() const;

  const Track& track_;
  WindowReader windows_;
};

}  // namespace mgc
