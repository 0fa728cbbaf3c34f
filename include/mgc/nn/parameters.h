#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

namespace mgc::nn {

/// All that a trainable network holds.
class Parameters {
 public:
  /// `as_in_pytorch` is a view of it in PyTorch's layout, if that is another.
  void add(const std::string& name, const at::Tensor& tensor,
           const at::Tensor& as_in_pytorch = {}) {
    (tensor.requires_grad() ? trained_ : statistics_).push_back(tensor);
    state_dict_[name] = (as_in_pytorch.defined() ? as_in_pytorch : tensor).detach();
  }

  /// Without the running statistics, in the order in which they were added.
  [[nodiscard]] const std::vector<at::Tensor>& trained() const { return trained_; }
  [[nodiscard]] const std::vector<at::Tensor>& statistics() const { return statistics_; }
  [[nodiscard]] const std::map<std::string, at::Tensor>& state_dict() const { return state_dict_; }

 private:
  std::vector<at::Tensor> trained_;
  std::vector<at::Tensor> statistics_;
  std::map<std::string, at::Tensor> state_dict_;
};

}  // namespace mgc::nn
