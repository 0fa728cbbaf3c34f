#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace mgc::nn {

/// Adam with PyTorch's defaults, as one fused operation for all parameters.
struct Adam {
  /// Before its first step.
  static Adam create(std::vector<at::Tensor> parameters, double learning_rate);

  /// Differentiates `loss` and takes one step.
  void minimise(const at::Tensor& loss) const;
  /// The gradients are contiguous.
  void step(at::TensorList gradients) const;

  std::vector<at::Tensor> parameters;
  std::vector<at::Tensor> means;
  std::vector<at::Tensor> variances;
  /// How many it has taken: one number, or one for each of the parameters.
  at::Tensor steps;
  double learning_rate = 0;
};

}  // namespace mgc::nn
