#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace mgc::nn {

/// What follows a trainable layer's product. Dropout needs `relu`.
struct DenseOptions {
  bool relu = false;
  double dropout = 0;
  /// Decides which units drop. No global generator is involved, so folds can train side by side.
  uint32_t seed = 0;
};

/// dropout(relu(x × weight + bias)) as one differentiable step: [batch, in] × [in, out].
at::Tensor dense(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                 const DenseOptions& options);

}  // namespace mgc::nn
