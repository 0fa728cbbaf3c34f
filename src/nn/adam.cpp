#include "mgc/nn/adam.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

namespace mgc::nn {

Adam Adam::create(std::vector<at::Tensor> parameters, double learning_rate) {
  Adam adam{.parameters = std::move(parameters), .learning_rate = learning_rate};
  adam.steps = at::zeros({}, adam.parameters.front().options());
  for (const at::Tensor& parameter : adam.parameters) {
    adam.means.push_back(at::zeros_like(parameter));
    adam.variances.push_back(at::zeros_like(parameter));
  }
  return adam;
}

void Adam::minimise(const at::Tensor& loss) const {
  std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, parameters);
  for (at::Tensor& gradient : gradients) gradient = gradient.contiguous();
  step(gradients);
}

void Adam::step(at::TensorList gradients) const {
  const at::NoGradGuard no_gradients;
  steps.add_(1);
  at::_fused_adam_(parameters, gradients, means, variances, {},
                   steps.dim() == 0 ? std::vector(parameters.size(), steps) : steps.unbind(),
                   learning_rate, /*beta1=*/0.9, /*beta2=*/0.999, /*weight_decay=*/0, /*eps=*/1e-8,
                   /*amsgrad=*/false, /*maximize=*/false);
}

}  // namespace mgc::nn
