#pragma once

// What a container or a batch system has given to this process.

#include <cstddef>
#include <cstdint>
#include <optional>

namespace mgc {

/// The machine's memory, or less if a limit is set.
uint64_t memory_limit();
/// From now on the limit is that of one of so many jobs, which run side by side.
void share_memory_among(size_t jobs);

/// A number of CPUs that Slurm or a cgroup's quota allows. Neither need show in the affinity mask.
std::optional<int> cpu_allowance();

}  // namespace mgc
