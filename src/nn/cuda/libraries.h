#pragma once

// CUDA's libraries are loaded at run time, so mgc builds and runs without them.

#include <optional>
#include <string>

namespace mgc::nn::cuda {

/// The newest CUDA that the driver runs, as in 12080 for 12.8, or 0 without a driver.
int driver_version();

/// Loads LibTorch's CUDA library, which registers its operations, or returns why it cannot be used.
std::optional<std::string> load_libraries();

/// True of cards before compute capability 8, which only emulate it.
bool lacks_bfloat16(int device);

}  // namespace mgc::nn::cuda
