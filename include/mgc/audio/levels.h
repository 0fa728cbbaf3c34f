#pragma once

#include "mgc/audio/decoder.h"

namespace mgc {

struct Levels {
  double peak = 0;
  /// The mean square.
  double power = 0;
  /// The share of samples at full scale, or on a flat top at the peak.
  double clipped = 0;
  /// From the lowest sample to the highest, which a constant offset does not widen.
  double swing = 0;

  /// Whether nothing comes within 60 dB of full scale.
  [[nodiscard]] bool is_silent() const { return swing < 0.002; }
};

Levels measure_levels(AudioStream& audio);

}  // namespace mgc
