#pragma once

#include <cstdint>

#include "mgc/io/file.h"

namespace mgc {

/// Writes a small corpus of generated sounds for trying mgc out: `tracks` files in each of four
/// classes, whose names all begin with "synthetic-". Returns the number of files.
int write_synthetic_corpus(const fs::path& out, int tracks, double seconds, uint64_t seed);

}  // namespace mgc
