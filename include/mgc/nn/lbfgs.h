#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace mgc::nn {

struct LossAndGradient {
  double loss = 0;
  /// For each parameter.
  std::vector<at::Tensor> gradients;

  /// Adds a part of the loss, and its gradients.
  void add(const at::Tensor& part, const std::vector<at::Tensor>& parameters);
};

/// L-BFGS with scikit-learn's settings: a history of ten, until no gradient exceeds 1e-4. The
/// parameters are contiguous.
void minimise_with_lbfgs(const std::vector<at::Tensor>& parameters, int iterations,
                         const std::function<LossAndGradient()>& differentiate);

}  // namespace mgc::nn
