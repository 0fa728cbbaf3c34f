#pragma once
// LibTorch's settings for the whole process, which a Python program shares with mgc.

#include <functional>

#include "mgc/nn/device.h"

namespace mgc::nn {

/// One thread for each operation, and plain float32 arithmetic. `select_device` calls it.
void set_up_libtorch(Device device);

/// Puts the settings back as they were once `work` has ended, however it ends.
void restoring_libtorch(const std::function<void()>& work);

}  // namespace mgc::nn
