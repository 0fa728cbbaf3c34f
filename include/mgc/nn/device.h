#pragma once

#include <string>
#include <vector>

#include "mgc/nn/precision.h"

namespace mgc::nn {

/// Where networks run, and how precisely. This header keeps LibTorch's out of modules that need no
/// tensors.
struct Device {
  /// Among the devices of LibTorch's accelerator, or negative for the CPU.
  int index = -1;
  Precision precision = Precision::exact;

  [[nodiscard]] bool is_cpu() const { return index < 0; }
  /// "cpu" or "cuda:N"
  [[nodiscard]] std::string name() const;
};

/// Resolves `auto`, `cpu`, `cuda` or `cuda:N`, and sets LibTorch up for plain float32 arithmetic.
/// Call it before any other use of this module.
Device select_device(const std::string& request);

/// Which code does the arithmetic: mgc's kernels for an instruction set, or "libtorch". On the
/// CPU it is the best there is, unless MGC_KERNELS names another.
std::string kernel_set(Device device);

/// "float32", "bfloat16", "float16", "amx", "int8" or "int7": the lowest precision of an encoder's
/// matrix multiplications there.
std::string lowest_precision(Device device);

std::string libtorch_version();

/// That which LibTorch was built with, or "none".
std::string cuda_version();

/// "cpu" and each GPU that works. Call select_device first.
std::vector<std::string> usable_devices();

/// Those that mgc has kernels for and this processor runs, the best first.
std::vector<std::string> instruction_sets();

}  // namespace mgc::nn
