// The machine that a result comes from.

#include <sys/utsname.h>

#include <fstream>

#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/experiment/results.h"

namespace mgc {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "unknown";
}

}  // namespace

Environment Environment::of(nn::Device device) {
  utsname system{};
  uname(&system);
  return {.mgc = MGC_VERSION,
          .libtorch = nn::libtorch_version(),
          .device = device.name(),
          .kernels = nn::kernel_set(device),
          .arithmetic = nn::lowest_precision(device),
          .processor = processor_name(),
          .system = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          .threads = thread_count()};
}

}  // namespace mgc
