#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace mgc::nn {

/// L-BFGS with scikit-learn's settings: a history of ten, until no gradient exceeds 1e-4.
/// `differentiate` returns the loss, and adds its gradient to the parameters' own.
void minimise_with_lbfgs(const std::vector<at::Tensor>& parameters, int iterations,
                         const std::function<double()>& differentiate);

}  // namespace mgc::nn
