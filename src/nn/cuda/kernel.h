#pragma once

// mgc's own kernels, which are in kernels/. NVRTC comes with LibTorch, and compiles each for the
// card and the shape at its first use, so neither the build nor the user needs a CUDA toolkit.

#include <ATen/core/Tensor.h>

#include <array>

#include "nn/cuda/kernels/arguments.h"

namespace mgc::nn::cuda {

struct Card {
  int capability = 0;  // as in sm_90
  int multiprocessors = 0;
  /// Of one multiprocessor.
  int shared_bytes = 0;
};

const Card& card_of(at::Device device);

/// True of cards before compute capability 8, which only emulate it.
bool lacks_bfloat16(at::Device device);

/// Whether the kernels run there: on a GPU of compute capability 8 or more, unless MGC_KERNELS is
/// `libtorch`.
bool uses_kernels(at::Device device);

/// What the kernels call a floating type.
const char* name_of(at::ScalarType type);

struct Launch {
  std::array<int64_t, 3> blocks;
  int threads = 0;
  int shared_bytes = 0;
  /// Whether all blocks must run at once.
  bool cooperative = false;
};

/// One function of a file in kernels/.
struct Kernel {
  const char* file;
  const char* function;
  /// As in "TYPE=float WIDTH=768".
  std::string macros;

  /// Starts it in the current stream. `arguments` is its one parameter.
  void launch(at::Device device, const Launch& launch, void* arguments) const;
};

template <typename T = void>
T* pointer_or_null(const at::Tensor& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

}  // namespace mgc::nn::cuda
