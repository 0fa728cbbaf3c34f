#pragma once

#include "mgc/audio/decoder.h"

namespace mgc {

/// Names the resampler in the recipes of stored features.
inline constexpr std::string_view resampler_name = "libsamplerate-best-sinc";

/// How many samples `resampled` yields: the duration at the new rate, rounded up.
int64_t resampled_length(int64_t samples, int from_rate, int to_rate);

/// `source` at `rate`, through libsamplerate's best sinc filter, in bounded memory. The samples do
/// not depend on how they are read. A source that already has that rate is returned as it is.
std::unique_ptr<AudioStream> resampled(std::unique_ptr<AudioStream> source, int rate);

}  // namespace mgc
