#include "nn/cuda/kernel.h"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/DeviceGuard.h>

#include <mutex>

#include "mgc/core/hash.h"
#include "mgc/core/text.h"
#include "mgc/io/file.h"
#include "mgc/nn/device.h"
#include "nn/backend.h"
#include "nn/cuda/libraries.h"

namespace mgc::nn::cuda {
namespace {

// From cuda.h.
constexpr int multiprocessor_count = 16;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;
constexpr int shared_memory_per_multiprocessor = 81;
constexpr int max_dynamic_shared_size = 8;

/// A function of the driver or of NVRTC. All return 0 for success.
struct Function {
  const char* name;
  void* address = find_function(name);

  template <typename... Arguments>
  [[nodiscard]] int status(Arguments... arguments) const {
    TORCH_CHECK(address != nullptr, "CUDA lacks ", name);
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    const int code = status(arguments...);
    TORCH_CHECK(code == 0, name, " failed with the code ", code,
                ". MGC_KERNELS=libtorch runs without mgc's own kernels.");
  }
};

const std::map<std::string, const char*> sources{
#include "kernel_sources.inc"
};

std::string compile(const char* file, const std::vector<std::string>& options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : sources) {
    names.push_back(name.c_str());
    texts.push_back(text);
  }
  std::vector<const char*> flags(options.size());
  std::ranges::transform(options, flags.begin(), [](auto& option) { return option.c_str(); });
  void* program = nullptr;
  Function{"nvrtcCreateProgram"}(&program, sources.at(file), file, static_cast<int>(names.size()),
                                 texts.data(), names.data());
  const bool failed = Function{"nvrtcCompileProgram"}.status(
                          program, static_cast<int>(flags.size()), flags.data()) != 0;
  size_t size = 0;
  Function{failed ? "nvrtcGetProgramLogSize" : "nvrtcGetCUBINSize"}(program, &size);
  std::string result(size, '\0');
  Function{failed ? "nvrtcGetProgramLog" : "nvrtcGetCUBIN"}(program, result.data());
  Function{"nvrtcDestroyProgram"}(&program);
  TORCH_CHECK(!failed, "NVRTC cannot compile ", file,
              ". MGC_KERNELS=libtorch runs without mgc's own kernels.\n", result);
  return result;
}

// The cache only saves seconds, so it may be missing, damaged or read-only.
void* load_module(const Kernel& kernel, const Card& card) {
  std::vector<std::string> options{fmt::format("-arch=sm_{}", card.capability), "-std=c++20",
                                   "-default-device"};
  for (const std::string& macro : split(kernel.macros, ' ')) options.push_back("-D" + macro);
  std::string key =
      fmt::format("{} {} {} {}", kernel.file, kernel.macros, card.capability, cuda_version());
  for (const auto& [name, text] : sources) key += text;
  const fs::path cached = user_cache_folder() / "mgc/kernels" / hash_text(key);
  std::string code;  // and then its hash
  const size_t hash_size = hash_text("").size();
  try {
    code = read_file(cached, 100'000'000);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  if (code.size() < hash_size ||
      !code.ends_with(hash_text({code.data(), code.size() - hash_size}))) {
    code = compile(kernel.file, options);
    code += hash_text(code);
    try {
      write_file(cached, code);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  void* module = nullptr;
  Function{"cuModuleLoadData"}(&module, code.data());
  return module;
}

// Threads that want different kernels compile side by side.
void* load_function(const Kernel& kernel, at::Device device, int shared_bytes) {
  struct Module {
    std::mutex loading;
    void* handle = nullptr;
    std::map<std::string, void*> functions;
  };
  static std::mutex mutex;
  static std::map<std::tuple<int, std::string, std::string>, Module> modules;
  std::unique_lock lock(mutex);
  Module& module = modules[{device.index(), kernel.file, kernel.macros}];
  lock.unlock();
  const std::lock_guard loading(module.loading);
  void*& function = module.functions[kernel.function];
  if (function != nullptr) return function;
  if (module.handle == nullptr) module.handle = load_module(kernel, card_of(device));
  Function{"cuModuleGetFunction"}(&function, module.handle, kernel.function);
  Function{"cuFuncSetAttribute"}(function, max_dynamic_shared_size, shared_bytes);
  return function;
}

// The driver's calls need the device's context, which a thread that is new to CUDA lacks.
void bind_context(int device) {
  thread_local std::map<int, void*> contexts;
  void*& context = contexts[device];
  if (context == nullptr) Function{"cuDevicePrimaryCtxRetain"}(&context, device);
  static const Function set_current{"cuCtxSetCurrent"};
  set_current(context);
}

}  // namespace

const Card& card_of(at::Device device) {
  static const std::vector<Card> cards = [] {
    std::vector<Card> all;
    for (int index = 0; index < at::accelerator::deviceCount(); ++index) {
      const auto attribute = [&](int which) {
        int value = 0;
        Function{"cuDeviceGetAttribute"}(&value, which, index);
        return value;
      };
      all.push_back({10 * attribute(capability_major) + attribute(capability_minor),
                     attribute(multiprocessor_count), attribute(shared_memory_per_multiprocessor)});
    }
    return all;
  }();
  return cards.at(device.index());
}

bool lacks_bfloat16(at::Device device) {
  return !device.is_cpu() && card_of(device).capability < 80;
}

bool uses_kernels(at::Device device) {
  if (device.is_cpu()) return false;
  static const bool possible =
      uses_cpu_kernels(at::kCPU) && find_function("nvrtcGetCUBIN") != nullptr;
  return possible && card_of(device).capability >= 80;
}

const char* name_of(at::ScalarType type) {
  return type == at::kFloat ? "float" : type == at::kHalf ? "Half" : "BFloat16";
}

void Kernel::launch(at::Device device, const Launch& launch, void* arguments) const {
  const c10::DeviceGuard guard(device);
  bind_context(device.index());
  void* loaded = load_function(*this, device, launch.shared_bytes);
  const auto start = [&](const Function& how, auto... more) {
    const auto [x, y, z] = launch.blocks;
    how(loaded, static_cast<int>(x), static_cast<int>(y), static_cast<int>(z), launch.threads, 1, 1,
        launch.shared_bytes, at::accelerator::getCurrentStream(device.index()).native_handle(),
        &arguments, more...);
  };
  static const Function plain{"cuLaunchKernel"};
  static const Function together{"cuLaunchCooperativeKernel"};
  launch.cooperative ? start(together) : start(plain, static_cast<void**>(nullptr));
}

}  // namespace mgc::nn::cuda
