#include "mgc/nn/adam.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

namespace mgc::nn {

Adam::Adam(std::vector<at::Tensor> parameters, double learning_rate)
    : parameters_(std::move(parameters)),
      step_(at::zeros({}, parameters_.front().options())),
      learning_rate_(learning_rate) {
  for (const at::Tensor& parameter : parameters_) {
    means_.push_back(at::zeros_like(parameter));
    variances_.push_back(at::zeros_like(parameter));
  }
}

void Adam::minimise(const at::Tensor& loss) {
  std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, parameters_);
  const at::NoGradGuard no_gradients;
  for (at::Tensor& gradient : gradients)
    gradient = gradient.contiguous();  // the fused step assumes it
  step_ += 1;
  at::_fused_adam_(parameters_, gradients, means_, variances_, {},
                   std::vector(parameters_.size(), step_), learning_rate_, /*beta1=*/0.9,
                   /*beta2=*/0.999, /*weight_decay=*/0, /*eps=*/1e-8,
                   /*amsgrad=*/false, /*maximize=*/false);
}

std::map<std::string, at::Tensor> Adam::state() const {
  std::map<std::string, at::Tensor> state{{"step", step_}};
  for (size_t index = 0; index < parameters_.size(); ++index) {
    state["mean." + std::to_string(index)] = means_[index];
    state["variance." + std::to_string(index)] = variances_[index];
  }
  return state;
}

}  // namespace mgc::nn
