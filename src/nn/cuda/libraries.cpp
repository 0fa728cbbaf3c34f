#include "nn/cuda/libraries.h"

#include <ATen/detail/CUDAHooksInterface.h>
#include <dlfcn.h>

#include "mgc/io/file.h"

namespace mgc::nn::cuda {
namespace {

// Of the driver or of NVRTC, once they are loaded.
void* find_function(const char* name) {
  return dlsym(RTLD_DEFAULT, name);
}

fs::path folder_of(const void* function) {
  Dl_info library{};
  return dladdr(function, &library) == 0 ? "" : fs::path(library.dli_fname).parent_path();
}

void* open_beside(const void* function, const std::string& name) {
  return dlopen((folder_of(function) / name).c_str(), RTLD_LAZY | RTLD_GLOBAL);
}

// NVRTC opens a part of itself by name alone, which finds it only if the system has the same
// toolkit, or if it is loaded already.
void load_nvrtc(const void* libtorch) {
  open_beside(libtorch, "libcaffe2_nvrtc.so");
  void* version = find_function("nvrtcVersion");
  int major = 0;
  int minor = 0;
  if (version != nullptr && reinterpret_cast<int (*)(int*, int*)>(version)(&major, &minor) == 0)
    open_beside(version, fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
}

}  // namespace

int driver_version() {
  dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL);
  int version = 0;
  if (void* get = find_function("cuDriverGetVersion"))
    reinterpret_cast<int (*)(int*)>(get)(&version);
  return version;
}

// This takes longer than all the rest of the start-up, and more memory than a base model, so a run
// on the CPU goes without.
std::optional<std::string> load_libraries() {
  const void* libtorch = reinterpret_cast<const void*>(&at::detail::getCUDAHooks);
  if (!fs::exists(folder_of(libtorch) / "libtorch_cuda.so"))
    return "this mgc was built with a LibTorch that has no CUDA";
  if (open_beside(libtorch, "libtorch_cuda.so") == nullptr) return dlerror();
  TORCH_CHECK(at::detail::getCUDAHooks().isBuilt(), "LibTorch was used before select_device");
  // By default streams share eight queues, and a head would wait for another's work.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);
  load_nvrtc(libtorch);
  return std::nullopt;
}

bool lacks_bfloat16(int device) {
  static void* const get = find_function("cuDeviceGetAttribute");
  constexpr int capability_major = 75;  // from cuda.h
  int major = 0;
  return get != nullptr &&
         reinterpret_cast<int (*)(int*, int, int)>(get)(&major, capability_major, device) == 0 &&
         major < 8;
}

}  // namespace mgc::nn::cuda
