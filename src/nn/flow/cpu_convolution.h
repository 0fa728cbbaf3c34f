#pragma once

#include <ATen/ATen.h>

#include "nn/cpu/images.h"

namespace mgc::nn {

/// With mgc's kernels, as one differentiable step. Both `x` and `filters` have their channels last.
at::Tensor convolve_on_cpu(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& bias,
                           const cpu::Patches& patches, Precision precision);

}  // namespace mgc::nn
