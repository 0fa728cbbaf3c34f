#include "nn/finish.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include "mgc/core/parallel.h"
#include "nn/backend.h"
#include "nn/cuda/kernel.h"

namespace mgc::nn {
namespace {

at::Tensor with_libtorch(const at::Tensor& x, const Finish& steps) {
  at::Tensor y = steps.filters.defined() ? x.mm(steps.filters) : x;
  if (steps.bias.defined()) y = y + steps.bias;
  if (const LayerNorm* norm = steps.norm)
    y = at::layer_norm(y.to(at::kFloat), {y.size(1)}, norm->scale, norm->shift, norm->epsilon);
  y = activate(y, steps.activation);
  if (steps.residual.defined()) y = y + steps.residual;
  if (steps.rounds) y = at::where(y.abs() <= largest_half, y.to(at::kHalf).to(at::kFloat), y);
  return y.to(steps.type);
}

int64_t width_of(const at::Tensor& x, const Finish& steps) {
  return steps.filters.defined() ? steps.filters.size(1) : x.size(1);
}

// A warp holds a row and the filters in its registers, four columns at a time.
bool suits_kernel(const at::Tensor& x, const Finish& steps) {
  const bool filters = steps.filters.defined();
  return cuda::uses_kernels(x.device()) && steps.activation != Activation::relu &&
         width_of(x, steps) % 4 == 0 && (filters ? steps.filters.numel() : x.size(1)) <= 5120 &&
         (filters || x.is_contiguous()) &&
         !needs_gradient({x, steps.residual, steps.norm != nullptr ? steps.norm->scale : x});
}

at::Tensor with_kernel(const at::Tensor& x, const Finish& steps) {
  const int64_t width = width_of(x, steps);
  at::Tensor y = at::empty({x.size(0), width}, x.options().dtype(steps.type));
  const LayerNorm norm = steps.norm != nullptr ? *steps.norm : LayerNorm();
  const at::Tensor residual = steps.residual.defined() ? steps.residual.contiguous() : at::Tensor();
  const auto floats = cuda::pointer_or_null<const float>;
  cuda::RowsArguments arguments{x.const_data_ptr(),    y.mutable_data_ptr(),
                                floats(steps.filters), floats(steps.bias),
                                floats(norm.scale),    floats(norm.shift),
                                floats(residual),      x.size(0),
                                x.stride(0),           static_cast<float>(norm.epsilon)};
  const int64_t taps = steps.filters.defined() ? x.size(1) : 0;
  const cuda::Kernel kernel{
      "rows.cu", "finish_rows",
      fmt::format(
          "IN={} OUT={} WIDTH={} TAPS={} BIAS={} NORM={} GELU={} ROUGH={} SILU={} RESIDUAL={} "
          "ROUND={}",
          cuda::name_of(x.scalar_type()), cuda::name_of(steps.type), width, taps,
          steps.bias.defined(), steps.norm != nullptr,
          steps.activation == Activation::gelu || steps.activation == Activation::rough_gelu,
          steps.activation == Activation::rough_gelu, steps.activation == Activation::silu,
          residual.defined(), steps.rounds)};
  int64_t blocks = divide_up(x.size(0), cuda::rows_threads / 32);
  // A warp that has loaded the filters takes many rows.
  if (taps > 0) blocks = std::min(blocks, int64_t{4} * cuda::card_of(x.device()).multiprocessors);
  kernel.launch(x.device(), {{blocks, 1, 1}, cuda::rows_threads}, &arguments);
  return y;
}

}  // namespace

at::Tensor finish(const at::Tensor& x, const Finish& steps) {
  return suits_kernel(x, steps) ? with_kernel(x, steps) : with_libtorch(x, steps);
}

bool needs_gradient(std::initializer_list<at::Tensor> inputs) {
  return at::GradMode::is_enabled() && std::ranges::any_of(inputs, [](const at::Tensor& input) {
           return input.defined() && input.requires_grad();
         });
}

}  // namespace mgc::nn
