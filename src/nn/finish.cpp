#include "nn/finish.h"

#include <ATen/core/grad_mode.h>

#include "nn/backend.h"

namespace mgc::nn {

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

bool needs_gradient(std::initializer_list<at::Tensor> inputs) {
  return at::GradMode::is_enabled() && std::ranges::any_of(inputs, [](const at::Tensor& input) {
           return input.defined() && input.requires_grad();
         });
}

}  // namespace mgc::nn
