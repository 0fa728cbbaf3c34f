#pragma once

// The little that mgc itself reads of audio files, to choose a decoder or to name a fault.

#include "mgc/io/file.h"

namespace mgc {

enum class Container { unknown, mpeg, other };

/// libsndfile and ffmpeg have the last word on a format. This only has to tell audio from cover
/// art and notes, without starting a process for each file.
Container sniff(const InputFile& file);

/// Whether an Ogg file ends in another stream than it starts with. Ogg states no length, so this
/// look at its last page (RFC 3533) is also what refuses a cut-off file.
bool is_chained_ogg(const InputFile& file);

/// Refuses WAV with 33 to 56 bits a sample, for which "install ffmpeg" would be wrong advice.
void refuse_wide_integers(const InputFile& file);

}  // namespace mgc
