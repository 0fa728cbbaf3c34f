// Which code does the arithmetic.

#include <hwy/targets.h>

#include "mgc/core/error.h"
#include "mgc/core/text.h"
#include "mgc/nn/tensors.h"
#include "nn/backend.h"
#include "nn/cpu/bfloat16.h"
#include "nn/cpu/integer.h"
#include "nn/cuda/libraries.h"

namespace mgc::nn {
namespace {

std::string name_of_target(int64_t target) {
  return target == HWY_AVX3                             ? "avx512"
         : target == HWY_EMU128 || target == HWY_SCALAR ? "portable"
                                                        : lower(hwy::TargetName(target));
}

std::string choose_cpu_kernels() {
  std::string wanted = lower(environment_variable("MGC_KERNELS").value_or(""));
  if (wanted == "libtorch") return wanted;
  if (!wanted.empty()) cpu::override_bfloat16(wanted == "bfloat16");
  if (wanted == "bfloat16") wanted.clear();
  std::vector<std::string> names{"libtorch", "bfloat16"};
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {  // best first
    std::string name = name_of_target(target);
    // Only `fast` tells the two apart.
    const bool without_vnni = name == "avx512" && wanted == "avx512-no-vnni";
    if (wanted.empty() || wanted == name || without_vnni) {
      if (!wanted.empty()) hwy::DisableTargets(target - 1);  // better targets have lower bits
      cpu::use_vnni(!without_vnni);
      return name;
    }
    names.push_back(name);
  }
  throw InputError("MGC_KERNELS is {}, and this processor offers {}.", wanted, list_some(names));
}

const std::string& cpu_kernels() {
  static const std::string chosen = choose_cpu_kernels();
  return chosen;
}

}  // namespace

std::string kernel_set(Device device) {
  return device.is_cpu() ? cpu_kernels() : "libtorch";
}

bool takes_batches(at::Device device) {
  return !uses_cpu_kernels(device);
}

std::string lowest_precision(Device device) {
  if (device.precision == Precision::exact) return "float32";
  if (!uses_cpu_kernels(torch_device(device)))
    return type_for(Arithmetic::int8, torch_device(device)) == at::kHalf ? "float16" : "bfloat16";
  static constexpr std::array names{"float32", "int16", "amx", "int8", "int7"};
  return names.at(
      static_cast<size_t>(cpu::available_arithmetic(Arithmetic::int7, cpu::int8_group)));
}

at::ScalarType type_for(Arithmetic lowest, at::Device device) {
  if (lowest == Arithmetic::float32) return at::kFloat;
  return lowest == Arithmetic::int16 || (!device.is_cpu() && cuda::lacks_bfloat16(device.index()))
             ? at::kHalf
             : at::kBFloat16;
}

bool uses_cpu_kernels(at::Device device) {
  static const bool wanted = cpu_kernels() != "libtorch";
  return wanted && device.is_cpu();
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets())
    names.push_back(name_of_target(target));
  return names;
}

}  // namespace mgc::nn
