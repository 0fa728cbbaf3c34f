#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

namespace mgc::nn {

/// Adam with PyTorch's defaults, as one fused operation for all parameters.
class Adam {
 public:
  Adam(std::vector<at::Tensor> parameters, double learning_rate);

  /// Differentiates `loss` and takes one step.
  void minimise(const at::Tensor& loss);
  void set_learning_rate(double rate) { learning_rate_ = rate; }

  /// Views of all that it has gathered, by name.
  [[nodiscard]] std::map<std::string, at::Tensor> state() const;

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> means_;
  std::vector<at::Tensor> variances_;
  at::Tensor step_;
  double learning_rate_;
};

}  // namespace mgc::nn
