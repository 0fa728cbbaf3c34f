#pragma once

#include "mgc/nn/layers.h"

namespace mgc::nn {

/// The steps between two matrix multiplications, in their order, where mgc's CPU kernels are not
/// used. Each may be left out. Tensors are float32.
struct Finish {
  /// [taps, width], to multiply the rows by. Those are then a few samples each.
  at::Tensor filters;
  at::Tensor bias;
  const LayerNorm* norm = nullptr;
  Activation activation = Activation::none;
  at::Tensor residual;
  /// See round_to_half.
  bool rounds = false;
  at::ScalarType type = at::kFloat;
};

/// `x` is a matrix of any floating type.
at::Tensor finish(const at::Tensor& x, const Finish& steps);

}  // namespace mgc::nn
