#pragma once

#include "mgc/audio/decoder.h"

namespace mgc {

/// Writes `audio`, which has `samples` samples, as a mono float32 WAV (RF64 past 4 GB).
void write_wav(const fs::path& path, AudioStream& audio, int64_t samples);

/// Refuses if `path` holds anything that write_wav did not write, such as someone's original.
void require_replaceable_wav(const fs::path& path);

}  // namespace mgc
