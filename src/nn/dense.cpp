#include "mgc/nn/dense.h"

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/custom_function.h>

#include <cstring>

#include "mgc/core/parallel.h"
#include "mgc/nn/layers.h"
#include "mgc/nn/tensors.h"
#include "nn/backend.h"
#include "nn/cpu/integer.h"

namespace mgc::nn {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor matmul(const cpu::Matrix& left, const cpu::Matrix& right, Arithmetic lowest,
                  const cpu::Epilogue& epilogue = {}) {
  thread_local cpu::PackedMatrix packed;
  cpu::pack(right, packed, lowest);
  at::Tensor y = new_matrix(left.rows, right.columns);
  cpu::linear(left, packed, as_output(y), epilogue);
  return y;
}

cpu::Epilogue epilogue_of(const DenseOptions& options, const at::Tensor& bias = {}) {
  return {.bias = data_or_null(bias),
          .activation = options.relu ? Activation::relu : Activation::none,
          .dropout = static_cast<float>(options.dropout),
          .dropout_seed = options.seed};
}

void remember(AutogradContext* context, const DenseOptions& options) {
  context->saved_data["relu"] = options.relu;
  context->saved_data["dropout"] = options.dropout;
}

// A unit passes its gradient exactly when its output is positive, so no mask is kept.
at::Tensor back_through_activation(AutogradContext* context, const at::Tensor& output,
                                   const at::Tensor& outer) {
  at::Tensor gradient = outer.contiguous();
  if (!context->saved_data["relu"].toBool()) return gradient;
  at::Tensor masked = new_matrix(gradient.size(0), gradient.size(1));
  const auto scale = static_cast<float>(1 / (1 - context->saved_data["dropout"].toDouble()));
  cpu::mask_gradient(data_or_null(gradient), data_or_null(output), scale, gradient.numel(),
                     as_output(masked).data);
  return masked;
}

at::Tensor dense_on_cpu(cpu::Matrix rows, const at::Tensor& weight, const at::Tensor& bias,
                        const DenseOptions& options) {
  rows.quantised = {reinterpret_cast<const int32_t*>(data_or_null(options.quantised.words)),
                    data_or_null(options.quantised.scales)};
  return matmul(rows, as_matrix(weight), options.lowest, epilogue_of(options, bias));
}

struct CpuDense : torch::autograd::Function<CpuDense> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const DenseOptions& options) {
    at::Tensor y = dense_on_cpu(as_matrix(x), weight, bias, options);
    context->save_for_backward({x, weight, y});
    context->saved_data["lowest"] = static_cast<int>(std::min(options.lowest, Arithmetic::int16));
    remember(context, options);
    return y;
  }

  static variable_list backward(AutogradContext* context, variable_list gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor gradient = back_through_activation(context, saved[2], gradients[0]);
    const cpu::Matrix outer = as_matrix(gradient);
    const auto lowest = static_cast<Arithmetic>(context->saved_data["lowest"].toInt());
    return {context->needs_input_grad(0) ? matmul(outer, as_matrix(saved[1]).transposed(), lowest)
                                         : at::Tensor(),
            matmul(as_matrix(saved[0]).transposed(), outer, lowest), gradient.sum(0), at::Tensor()};
  }
};

struct CpuActivation : torch::autograd::Function<CpuActivation> {
  // In place.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const DenseOptions& options) {
    cpu::finish(as_output(x), {0, x.size(0), 0, x.size(1)}, epilogue_of(options));
    context->mark_dirty({x});
    context->save_for_backward({x});
    remember(context, options);
    return x;
  }

  static variable_list backward(AutogradContext* context, variable_list gradients) {
    return {back_through_activation(context, context->get_saved_variables()[0], gradients[0]),
            at::Tensor()};
  }
};

// The kernel's mask follows from the seed, so the backward pass draws it again.
struct CpuDropout : torch::autograd::Function<CpuDropout> {
  static at::Tensor drop(const at::Tensor& x, double rate, uint32_t seed) {
    at::Tensor y = x.clone(at::MemoryFormat::Contiguous);
    cpu::finish(as_output(y.view({1, -1})), {0, 1, 0, y.numel()},
                epilogue_of({.dropout = rate, .seed = seed}));
    return y;
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, double rate,
                            int64_t seed) {
    context->saved_data["rate"] = rate;
    context->saved_data["seed"] = seed;
    return drop(x, rate, static_cast<uint32_t>(seed));
  }

  static variable_list backward(AutogradContext* context, variable_list gradients) {
    return {drop(gradients[0], context->saved_data["rate"].toDouble(),
                 static_cast<uint32_t>(context->saved_data["seed"].toInt())),
            at::Tensor(), at::Tensor()};
  }
};

cpu::FrameLayout layout_for_bytes(int64_t width) {
  return {cpu::available_arithmetic(Arithmetic::int7, width), width};
}

// May overwrite `x`.
at::Tensor activate_and_drop(const at::Tensor& x, const DenseOptions& options) {
  if (uses_cpu_kernels(x.device())) return CpuActivation::apply(x, options);
  const at::Tensor y = activate(x, options.relu ? Activation::relu : Activation::none);
  return options.mask.defined() ? y * options.mask : drop_out(y, options.dropout, options.seed);
}

}  // namespace

QuantisedRows QuantisedRows::with_room(int64_t rows, int64_t width) {
  if (!uses_cpu_kernels(at::kCPU)) return {};
  const cpu::FrameLayout layout = layout_for_bytes(width);
  if (!takes_bytes(layout.arithmetic)) return {};
  return {at::empty({rows, layout.words}), at::empty({rows, layout.groups})};
}

void QuantisedRows::put(int64_t first_row, const at::Tensor& matrix) const {
  const cpu::Matrix all = as_matrix(matrix);
  const cpu::FrameLayout layout = layout_for_bytes(all.columns);
  parallel_pieces(all.rows, 128, [&](int64_t begin, int64_t end) {
    const cpu::QuantisedFrames some = cpu::quantise(all.row_range(begin, end), layout, nullptr);
    std::memcpy(as_output(words).row(first_row + begin), some.words,
                (end - begin) * layout.words * sizeof(float));
    std::copy_n(some.scales, (end - begin) * layout.groups,
                as_output(scales).row(first_row + begin));
  });
}

QuantisedRows QuantisedRows::gather(std::span<const int64_t> rows) const {
  return words.defined() ? QuantisedRows{gather_rows(words, rows), gather_rows(scales, rows)}
                         : *this;
}

at::Tensor drop_out(const at::Tensor& x, double rate, uint32_t seed) {
  if (rate == 0) return x;
  if (uses_cpu_kernels(x.device())) return CpuDropout::apply(x, rate, int64_t{seed});
  at::Generator generator = x.is_cpu() ? at::make_generator<at::CPUGeneratorImpl>()
                                       : at::globalContext()
                                             .getAcceleratorHooksInterface(accelerator())
                                             .getNewGenerator(x.device().index());
  generator.set_current_seed(seed);
  return x * at::empty_like(x).bernoulli_(1 - rate, generator).div_(1 - rate);
}

at::Tensor dense(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& bias,
                 const DenseOptions& options) {
  TORCH_CHECK(options.relu || options.dropout == 0, "dense: dropout needs relu");
  if (!input.defined())
    return dense_on_cpu({.rows = options.quantised.words.size(0), .columns = weight.size(0)},
                        weight, bias, options);
  const at::Tensor x = input.contiguous();
  if (uses_cpu_kernels(x.device())) return CpuDense::apply(x, weight, bias, options);
  return activate_and_drop(
      x.dim() == 2 ? at::addmm(bias, x, weight) : at::baddbmm(bias.unsqueeze(1), x, weight),
      options);
}

DropoutMasks::DropoutMasks(double rate, int64_t most, at::Device device) {
  if (rate > 0) all_ = drop_out(at::ones({starts + most}, device), rate, 0);
}

at::Tensor DropoutMasks::operator()(std::span<const uint32_t> seeds, int64_t rows,
                                    int64_t width) const {
  if (!all_.defined()) return {};
  std::vector<at::Tensor> masks;
  for (const uint32_t seed : seeds) masks.push_back(all_.narrow(0, seed % starts, rows * width));
  return at::cat(masks).view({-1, rows, width});
}

BatchNorm BatchNorm::create(int64_t width, at::Device device) {
  return {at::ones({width}, device).requires_grad_(), at::zeros({width}, device).requires_grad_(),
          at::zeros({width}, device), at::ones({width}, device)};
}

at::Tensor BatchNorm::operator()(const at::Tensor& x, bool training,
                                 const DenseOptions& options) const {
  if (x.dim() == 3) {  // the heads' units, side by side, are those of one wide layer
    const BatchNorm wide{scale.flatten(), shift.flatten(), running_mean.view(-1),
                         running_variance.view(-1)};
    const at::Tensor y = wide(x.transpose(0, 1).flatten(1), training, {});
    return activate_and_drop(y.unflatten(1, scale.sizes()).transpose(0, 1), options);
  }
  // An epoch's last batch may be a single row, which has no variance.
  const bool own_statistics = training && x.size(0) > 1;
  const bool running = !own_statistics || at::GradMode::is_enabled();
  const at::Tensor normalised = std::get<0>(at::native_batch_norm(
      x, scale, shift, running ? running_mean : at::Tensor(),
      running ? running_variance : at::Tensor(), own_statistics, momentum, epsilon));
  return activate_and_drop(normalised, options);
}

}  // namespace mgc::nn
