#include "mgc/audio/windows.h"

#include <algorithm>

#include "mgc/core/parallel.h"

namespace mgc {

std::vector<Window> even_windows(int64_t samples, const Framing& framing, int64_t longest) {
  if (samples <= longest) return {{0, samples}};
  const int64_t frames = framing.frames(samples);
  const int64_t count = divide_up(frames, framing.frames(longest));
  std::vector<Window> windows;
  for (int64_t index = 0; index < count; ++index) {
    windows.push_back(framing.span(frames * index / count, frames * (index + 1) / count));
  }
  return windows;
}

std::vector<float> WindowReader::read(const Window& window) {
  const size_t had = held_.size();
  held_.resize(static_cast<size_t>(window.end - held_begin_));
  held_.resize(had + audio_->read(std::span(held_).subspan(had)));
  held_.erase(held_.begin(),
              held_.begin() + std::min(window.begin - held_begin_, std::ssize(held_)));
  held_begin_ = window.begin;
  return held_;
}

}  // namespace mgc
