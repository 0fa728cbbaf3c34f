#include "nn/finish.h"

#include "nn/backend.h"

namespace mgc::nn {

at::Tensor activate(const at::Tensor& x, Activation activation) {
  if (activation == Activation::none) return x;
  if (activation == Activation::silu) return at::silu(x);
  return activation == Activation::relu ? at::relu(x) : at::gelu(x);
}

at::Tensor finish(const at::Tensor& x, const Finish& steps) {
  at::Tensor y = steps.filters.defined() ? x.mm(steps.filters) : x;
  if (steps.bias.defined()) y = y + steps.bias;
  if (const LayerNorm* norm = steps.norm)
    y = at::layer_norm(y.to(at::kFloat), {y.size(1)}, norm->scale, norm->shift, norm->epsilon);
  y = activate(y, steps.activation);
  if (steps.residual.defined()) y = y + steps.residual;
  if (steps.rounds) y = at::where(y.abs() <= largest_half, y.to(at::kHalf).to(at::kFloat), y);
  return y.to(steps.type);
}

}  // namespace mgc::nn
