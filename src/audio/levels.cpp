#include "mgc/audio/levels.h"

#include <algorithm>
#include <cmath>

namespace mgc {

Levels measure_levels(AudioStream& audio) {
  Levels levels;
  int64_t count = 0;
  int64_t at_full_scale = 0;
  int64_t on_flat_tops = 0;  // which clipping leaves even after the level is lowered
  int64_t equal_in_a_row = 0;
  float previous = 0;
  float lowest = INFINITY;
  float highest = -INFINITY;
  std::vector<float> piece(1 << 15);
  while (const size_t read = audio.read(piece)) {
    for (const float sample : std::span(piece).first(read)) {
      const double size = std::abs(sample);
      if (size > 1.001 * levels.peak) on_flat_tops = 0;
      levels.peak = std::max(levels.peak, size);
      levels.power += size * size;
      equal_in_a_row = sample == previous ? equal_in_a_row + 1 : 1;
      at_full_scale += size >= 0.9999 ? 1 : 0;
      on_flat_tops += equal_in_a_row >= 3 && 1.001 * size >= levels.peak ? 1 : 0;
      previous = sample;
      lowest = std::min(lowest, sample);
      highest = std::max(highest, sample);
    }
    count += static_cast<int64_t>(read);
  }
  const auto samples = static_cast<double>(std::max<int64_t>(count, 1));
  levels.power /= samples;
  levels.swing = std::max(highest - lowest, 0.0F);
  levels.clipped = static_cast<double>(std::max(at_full_scale, on_flat_tops)) / samples;
  return levels;
}

}  // namespace mgc
