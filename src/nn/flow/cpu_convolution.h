#pragma once

#include <ATen/ATen.h>

#include "nn/cpu/images.h"

namespace mgc::nn {

/// LibTorch takes channels second, so it gets views that merely say so.
inline at::Tensor channels_second(const at::Tensor& x) {
  return x.permute({0, 3, 1, 2});
}

inline at::Tensor channels_last(const at::Tensor& x) {
  return x.permute({0, 2, 3, 1}).contiguous();
}

/// With mgc's kernels, as one differentiable step. Both `x` and `filters` have their channels last.
at::Tensor convolve_on_cpu(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& bias,
                           const cpu::Patches& patches, Precision precision);

}  // namespace mgc::nn
