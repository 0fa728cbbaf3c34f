#include "mgc/nn/device.h"

#include <ATen/ATen.h>
#include <ATen/DeviceAccelerator.h>
#include <caffe2/core/common.h>
#include <torch/version.h>

#include <regex>

#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/nn/global_settings.h"
#include "mgc/nn/tensors.h"
#include "nn/backend.h"
#include "nn/cuda/libraries.h"

namespace mgc::nn {
namespace {

int gpu_count() {
  return static_cast<uint8_t>(at::accelerator::deviceCount());
}

std::string accelerator_name() {
  return c10::DeviceTypeName(accelerator(), /*lower_case=*/true);
}

// A GPU can be there and still be too old for this LibTorch, or be taken by another job.
std::optional<std::string> try_gpu(Device device) {
  try {
    at::ones({1}, torch_device(device)).add_(1).item();
    return std::nullopt;
  } catch (const c10::Error& error) {
    return split(error.what_without_backtrace(), '\n').front();
  }
}

// A driver runs all of its own major version of CUDA. With an older one LibTorch only counts no
// devices.
std::optional<std::string> try_cuda() {
  const int driver = cuda::driver_version();
  if (driver == 0) return "CUDA finds none, since there is no NVIDIA driver";
  if (driver / 1000 < parse_number<int>(split(cuda_version(), '.').front()).value_or(0)) {
    return fmt::format(
        "the NVIDIA driver runs CUDA up to {}.{}, and this mgc was built for {}. Update the "
        "driver, "
        "or build with the PyTorch that docs/gpu.md names for it",
        driver / 1000, driver % 1000 / 10, cuda_version());
  }
  return cuda::load_libraries();
}

std::optional<std::string> try_device(Device device) {
  if (std::optional<std::string> fault = accelerator() == at::kCUDA ? try_cuda() : std::nullopt)
    return fault;
  const int gpus = gpu_count();
  if (gpus == 0) return "CUDA finds none (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
  if (device.index < gpus) return try_gpu(device);
  return fmt::format("the GPUs are {} to {}", Device{0}.name(), Device{gpus - 1}.name());
}

Device find_any_device() {
  const std::string visible = environment_variable("CUDA_VISIBLE_DEVICES").value_or("");
  const bool in_slurm = environment_variable("SLURM_JOB_ID").has_value();
  // Slurm sets the first for a job's GPUs, and leaves it unset for a job with none. The
  // GPUs of its node are then others'.
  if (in_slurm && visible.empty()) {
    log_info("Slurm gave this job no GPU; --device cuda would take one all the same");
    return {};
  }
  const std::optional<std::string> fault = try_device({0});
  if (!fault) return {0};
  const bool has_driver = cuda::driver_version() > 0;
  const bool names_gpu = std::regex_search(visible, std::regex("^([0-9]|GPU-|MIG-)"));
  if (names_gpu && (in_slurm || has_driver)) {
    throw InputError(
        "this job was given the GPU {} (CUDA_VISIBLE_DEVICES), and cannot use it: {}. --device cpu "
        "runs without it.",
        visible, *fault);
  }
  if (has_driver && std::getenv("CUDA_VISIBLE_DEVICES") == nullptr)
    log_warning("no GPU works, so the CPU is used: {}", *fault);
  return {};
}

Device find_device(const std::string& request) {
  if (request == "cpu") return {};
  if (request == "auto") return find_any_device();
  const std::string kind = accelerator_name();
  std::optional<int> index = request == kind ? std::optional(0) : std::nullopt;
  if (request.starts_with(kind + ":")) index = parse_number<int>(request.substr(kind.size() + 1));
  if (!index || *index < 0)
    throw InputError("the device {0} is unknown. Use auto, cpu, {1} or {1}:N.", request, kind);
  if (const std::optional<std::string> fault = try_device({*index}))
    throw InputError("--device {} needs that GPU: {}. Use --device cpu or auto.", request, *fault);
  return {*index};
}

}  // namespace

std::string Device::name() const {
  return is_cpu() ? "cpu" : fmt::format("{}:{}", accelerator_name(), index);
}

Device select_device(const std::string& request) {
  kernel_set({});  // which may restrict the instruction sets, so it comes first
  const Device device = find_device(lower(request));
  set_up_libtorch(device);
  return device;
}

std::string libtorch_version() {
  return TORCH_VERSION;
}

std::string cuda_version() {
  const std::map<std::string, std::string>& options = caffe2::GetBuildOptions();
  const auto found = options.find("CUDA_VERSION");
  return found == options.end() || found->second.empty() ? "none" : found->second;
}

std::vector<std::string> usable_devices() {
  std::vector<std::string> names{"cpu"};
  for (int index = 0; index < gpu_count(); ++index) {
    if (!try_gpu({index})) names.push_back(Device{index}.name());
  }
  return names;
}

}  // namespace mgc::nn
