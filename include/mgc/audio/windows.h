#pragma once

#include <vector>

#include "mgc/audio/decoder.h"

namespace mgc {

/// Samples [begin, end) of a track.
struct Window {
  int64_t begin = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t size() const { return end - begin; }
};

/// How a model cuts samples into frames: each sees `length` of them and starts `hop` after the
/// last.
struct Framing {
  int64_t length = 1;
  int64_t hop = 1;

  [[nodiscard]] int64_t frames(int64_t samples) const {
    return samples < length ? 0 : (samples - length) / hop + 1;
  }
  /// The samples that frames [first, end) see.
  [[nodiscard]] Window span(int64_t first, int64_t end) const {
    return {first * hop, (end - 1) * hop + length};
  }
};

/// The fewest windows of at most `longest` samples, all of nearly one length, so that none is left
/// with too little context. Together they yield each frame of the whole track exactly once.
std::vector<Window> even_windows(int64_t samples, const Framing& framing, int64_t longest);

/// Reads windows in order from a stream, holding only the overlap between them.
class WindowReader {
 public:
  explicit WindowReader(std::unique_ptr<AudioStream> audio) : audio_(std::move(audio)) {}

  /// Comes back short if the stream ends early.
  std::vector<float> read(const Window& window);

 private:
  std::unique_ptr<AudioStream> audio_;
  std::vector<float> held_;
  int64_t held_begin_ = 0;
};

}  // namespace mgc
