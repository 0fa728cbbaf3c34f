#include "mgc/core/allocation.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "mgc/core/parallel.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

size_t sharers = 1;

// The folders of the process's own group and of all above it, since a limit may sit on any. Each
// line is "0::PATH" for cgroup v2, or like "4:cpu,cpuacct:PATH" for a controller of v1.
std::vector<std::filesystem::path> control_groups(const std::string& controller) {
  std::vector<std::filesystem::path> groups;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3 ||
        (!fields[1].empty() && !std::ranges::contains(split(fields[1], ','), controller)))
      continue;
    std::filesystem::path group = std::filesystem::path("/sys/fs/cgroup") / fields[1];
    for (const std::string& name : split(line.substr(fields[0].size() + fields[1].size() + 2), '/'))
      groups.push_back(group /= name);
  }
  return groups;
}

}  // namespace

uint64_t memory_limit() {
  uint64_t limit =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  for (const auto& group : control_groups("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (uint64_t bytes = 0; std::ifstream(group / file) >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit / sharers;
}

void share_memory_among(size_t jobs) {
  sharers = jobs;
}

std::optional<int> cpu_allowance() {
  std::vector<int> limits;
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"})
    limits.push_back(parse_number<int>(environment_variable(name).value_or("")).value_or(0));
  for (const auto& group : control_groups("cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) limits.push_back(static_cast<int>(divide_up(quota, period)));
  }
  std::erase_if(limits, [](int limit) { return limit < 1; });
  return limits.empty() ? std::nullopt : std::optional(std::ranges::min(limits));
}

}  // namespace mgc
