#pragma once

#include "mgc/io/file.h"

namespace mgc {

/// Downloads GTZAN from the hub's dataset marsyas/gtzan, unpacks it into `out`, and returns the
/// folder of its genres.
fs::path fetch_gtzan(const fs::path& out);

}  // namespace mgc
