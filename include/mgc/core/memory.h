#pragma once

#include <cstddef>
#include <cstdint>

namespace mgc {

/// Uninitialised memory, to be released with std::free. A large block asks for huge pages, which
/// makes its first use and its random access much quicker.
void* allocate_block(size_t bytes);

/// The machine's memory, or less if a container or a batch system sets a limit.
uint64_t memory_limit();

}  // namespace mgc
