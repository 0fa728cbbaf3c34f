#pragma once

// LibTorch's own are vectorised along a row, which for ten classes is slower than the network.

#include <ATen/core/Tensor.h>

namespace mgc::nn {

/// Of each row of [rows, classes]. It has no gradient.
at::Tensor log_softmax(const at::Tensor& logits);

/// The mean over the rows, differentiable. `labels` is int64, [rows]. `smoothing` is the share of
/// each target that is spread over all classes. A stack of heads gives a mean for each.
at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& labels, double smoothing = 0);

}  // namespace mgc::nn
