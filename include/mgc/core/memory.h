#pragma once

#include <cstddef>

namespace mgc {

/// Uninitialised memory, to be released with std::free. A large block asks for huge pages, which
/// makes its first use and its random access much quicker.
void* allocate_block(size_t bytes);

}  // namespace mgc
