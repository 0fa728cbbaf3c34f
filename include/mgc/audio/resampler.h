#pragma once

#include <map>

#include "mgc/audio/decoder.h"

namespace mgc {

enum class Filter {
  /// libsamplerate's best sinc.
  samplerate,
  /// libsoxr's high quality, which is librosa's default.
  soxr,
  /// The same with libsamplerate's passband. An encoder hears the difference just below 8 kHz more
  /// than any rounding.
  soxr_steep
};

/// The names that --resampler takes.
const std::map<std::string, Filter>& filters_by_name();

/// Names the filter in the recipes of stored features.
std::string_view recipe_name(Filter filter);

struct Resampling {
  int rate = 16'000;
  Filter filter = Filter::samplerate;
};

/// How many samples `resampled` yields: the duration at the new rate, rounded up.
int64_t resampled_length(int64_t samples, int from_rate, int to_rate);

/// `source` at another rate, in bounded memory. The samples do not depend on how they are read. A
/// source that already has that rate is returned as it is.
std::unique_ptr<AudioStream> resampled(std::unique_ptr<AudioStream> source, Resampling to);

}  // namespace mgc
