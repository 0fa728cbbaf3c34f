#include "mgc/core/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace mgc {

void* allocate_block(size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20;
  void* block = nullptr;
  if (posix_memalign(&block, bytes >= huge_page ? huge_page : 64, bytes) != 0)
    throw std::bad_alloc();
  if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void release_freed_memory() {
  malloc_trim(0);
}

}  // namespace mgc
