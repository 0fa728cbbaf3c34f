#include "mgc/core/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <new>

#include "mgc/core/text.h"

namespace mgc {

void* allocate_block(size_t bytes) {
  constexpr size_t huge_page = size_t{2} << 20;
  void* block = nullptr;
  if (posix_memalign(&block, bytes >= huge_page ? huge_page : 64, bytes) != 0)
    throw std::bad_alloc();
  if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

uint64_t memory_limit() {
  uint64_t limit =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  // A limit of cgroup v2 may sit on the process's own group or on any above it.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path group = "/sys/fs/cgroup";
    for (const std::string& name : split(line.substr(3), '/')) {
      group /= name;
      if (uint64_t bytes = 0; std::ifstream(group / "memory.max") >> bytes)
        limit = std::min(limit, bytes);
    }
  }
  return limit;
}

}  // namespace mgc
