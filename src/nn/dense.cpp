#include "mgc/nn/dense.h"

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/custom_function.h>

#include "nn/backend.h"

namespace mgc::nn {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor product(const cpu::Matrix& left, const cpu::Matrix& right,
                   const cpu::Epilogue& epilogue = {}) {
  thread_local cpu::PackedMatrix packed;
  cpu::pack(right, packed);
  at::Tensor y = new_matrix(left.rows, right.columns);
  cpu::linear(left, packed, as_output(y), epilogue);
  return y;
}

struct CpuDense : torch::autograd::Function<CpuDense> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const DenseOptions& options) {
    at::Tensor y = product(as_matrix(x), as_matrix(weight),
                           {.bias = data_or_null(bias),
                            .activation = options.relu ? Activation::relu : Activation::none,
                            .dropout = static_cast<float>(options.dropout),
                            .dropout_seed = options.seed});
    context->save_for_backward({x, weight, y});
    context->saved_data["relu"] = options.relu;
    context->saved_data["dropout"] = options.dropout;
    return y;
  }

  static variable_list backward(AutogradContext* context, variable_list gradients) {
    const variable_list saved = context->get_saved_variables();
    at::Tensor gradient = gradients[0].contiguous();
    if (context->saved_data["relu"].toBool()) {
      // A unit passes its gradient exactly when its output is positive, so no mask is kept.
      const at::Tensor masked = new_matrix(gradient.size(0), gradient.size(1));
      const auto scale = static_cast<float>(1 / (1 - context->saved_data["dropout"].toDouble()));
      cpu::mask_gradient(data_or_null(gradient), data_or_null(saved[2]), scale, gradient.numel(),
                         as_output(masked).data);
      gradient = masked;
    }
    const cpu::Matrix outer = as_matrix(gradient);
    return {context->needs_input_grad(0) ? product(outer, as_matrix(saved[1]).transposed())
                                         : at::Tensor(),
            product(as_matrix(saved[0]).transposed(), outer), gradient.sum(0), at::Tensor()};
  }
};

}  // namespace

at::Tensor dense(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                 const DenseOptions& options) {
  TORCH_CHECK(options.relu || options.dropout == 0, "dense: dropout needs relu");
  if (uses_cpu_kernels(x.device())) return CpuDense::apply(x, weight, bias, options);
  at::Tensor y =
      activate(at::addmm(bias, x, weight), options.relu ? Activation::relu : Activation::none);
  if (options.dropout == 0) return y;
  at::Generator generator = x.is_cpu()
                                ? at::make_generator<at::CPUGeneratorImpl>()
                                : at::detail::getCUDAHooks().getNewGenerator(x.device().index());
  generator.set_current_seed(options.seed);
  const double kept = 1 - options.dropout;
  return y * at::empty_like(y).bernoulli_(kept, generator).div_(kept);
}

}  // namespace mgc::nn
