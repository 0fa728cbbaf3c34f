#include "mgc/nn/softmax.h"

#include <torch/csrc/autograd/custom_function.h>

#include "nn/backend.h"

namespace mgc::nn {
namespace {

struct Softmax {
  at::Tensor logarithms;
  at::Tensor probabilities;

  explicit Softmax(const at::Tensor& logits)
      : logarithms(new_matrix(logits.size(0), logits.size(1))),
        probabilities(new_matrix(logits.size(0), logits.size(1))) {
    cpu::softmax(as_matrix(logits), as_output(logarithms).data, as_output(probabilities).data);
  }
};

struct CpuCrossEntropy : torch::autograd::Function<CpuCrossEntropy> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& logits,
                            const at::Tensor& labels, double smoothing) {
    const Softmax softmax(logits);
    const cpu::Output logarithms = as_output(softmax.logarithms);
    const cpu::Output errors = as_output(softmax.probabilities);
    const int64_t rows = logits.size(0);
    const auto label_of = labels.accessor<int64_t, 1>();
    const int64_t classes = logits.size(1);
    const auto spread = static_cast<float>(smoothing / static_cast<double>(classes));
    double sum = 0;
    for (int64_t row = 0; row < rows; ++row) {
      sum -= (1 - smoothing) * logarithms.row(row)[label_of[row]];
      errors.row(row)[label_of[row]] -= static_cast<float>(1 - smoothing);
      for (int64_t column = 0; smoothing > 0 && column < classes; ++column) {
        sum -= spread * logarithms.row(row)[column];
        errors.row(row)[column] -= spread;
      }
    }
    context->saved_data["errors"] = softmax.probabilities;
    return at::scalar_tensor(sum / static_cast<double>(rows), at::kDouble);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 torch::autograd::variable_list gradients) {
    const at::Tensor errors = context->saved_data["errors"].toTensor();
    return {errors * (gradients[0].item<double>() / static_cast<double>(errors.size(0))),
            at::Tensor(), at::Tensor()};
  }
};

}  // namespace

at::Tensor log_softmax(const at::Tensor& logits) {
  return uses_cpu_kernels(logits.device()) ? Softmax(logits).logarithms : logits.log_softmax(1);
}

at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& labels, double smoothing) {
  constexpr int64_t no_ignored_label = -100;
  if (uses_cpu_kernels(logits.device())) return CpuCrossEntropy::apply(logits, labels, smoothing);
  return at::cross_entropy_loss(logits.flatten(0, -2), labels.flatten(), {}, at::Reduction::None,
                                no_ignored_label, smoothing)
      .view_as(labels)
      .mean(-1);
}

}  // namespace mgc::nn
