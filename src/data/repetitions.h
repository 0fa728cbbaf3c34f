#pragma once

#include "mgc/dsp/fingerprint.h"

namespace mgc {

/// Two recordings that share a stretch of sound.
struct Repetition {
  size_t first = 0;
  size_t second = 0;
  /// How many seconds later that stretch comes in the first.
  double shift = 0;
};

/// The work is that of sorting the words. Among over six copies of one recording, only the closest
/// pairs that join them all are listed.
std::vector<Repetition> find_repetitions(const std::vector<dsp::Fingerprint>& prints);

}  // namespace mgc
