#pragma once

#include <cstddef>

namespace mgc {

/// Uninitialised memory, to be released with std::free. A large block asks for huge pages, which
/// makes its first use and its random access much quicker.
void* allocate_block(size_t bytes);

/// Hands back to the system what has been freed, which malloc would otherwise keep.
void release_freed_memory();

}  // namespace mgc
