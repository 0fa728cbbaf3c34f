#include <torch/csrc/autograd/custom_function.h>

#include "mgc/nn/dense.h"
#include "nn/backend.h"
#include "nn/cpu/channel_norm.h"
#include "nn/flow/rectifier.h"

namespace mgc::nn {
namespace {

template <typename Value>
Value* item_of(const at::Tensor& batch, int64_t item) {
  return static_cast<Value*>(batch.data_ptr()) + item * (batch.numel() / batch.size(0));
}

// [2, channels]. Each item has its own sums, so that their order does not depend on the threads.
at::Tensor sum_items(const at::Tensor& x, const std::function<void(int64_t, double*)>& add) {
  const at::Tensor sums = at::zeros({x.size(0), 2, x.size(3)}, at::kDouble);
  libtorch_for(x.size(0), [&](int64_t item) { add(item, item_of<double>(sums, item)); });
  return sums.sum(0);
}

// The running statistics, which are no inputs to autograd.
struct Running {
  at::Tensor mean;
  at::Tensor variance;
  bool training = false;
};

struct CpuChannelNorm : torch::autograd::Function<CpuChannelNorm> {
  // `factors` is [3, channels]: the mean, the scale and the shift.
  static cpu::ChannelNorm with_factors(cpu::ChannelNorm norm, const at::Tensor& factors) {
    norm.mean = item_of<float>(factors, 0);
    norm.scale = item_of<float>(factors, 1);
    norm.shift = item_of<float>(factors, 2);
    return norm;
  }

  static std::pair<at::Tensor, at::Tensor> statistics(const at::Tensor& x, cpu::ChannelNorm norm,
                                                      const Running& running) {
    if (!running.training) return {running.mean, running.variance};
    const int64_t count = x.numel() / norm.channels;
    const at::Tensor first = x.flatten().narrow(0, 0, norm.channels);
    const at::Tensor origin = at::leaky_relu(first, norm.before);
    norm.mean = data_or_null(origin);
    const at::Tensor means = sum_items(x,
                                       [&](int64_t item, double* sums) {
                                         cpu::sum_channels(norm, item_of<float>(x, item), sums);
                                       }) /
                             count;
    const at::Tensor mean = (origin + means[0]).to(at::kFloat);
    const at::Tensor variance = (means[1] - means[0].square()).clamp_min(0).to(at::kFloat);
    running.mean.lerp_(mean, BatchNorm::momentum);
    running.variance.lerp_(variance * count / (count - 1), BatchNorm::momentum);
    return {mean, variance};
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight, const at::Tensor& bias,
                            const cpu::ChannelNorm& layout, const Running& running) {
    const auto [mean, variance] = statistics(x, layout, running);
    const at::Tensor inverse = (variance + BatchNorm::epsilon).rsqrt();
    const at::Tensor scale = weight * inverse;
    const at::Tensor factors = at::stack({mean, scale, bias - mean * scale});
    const cpu::ChannelNorm norm = with_factors(layout, factors);
    at::Tensor y = x.new_empty(
        {x.size(0), norm.rows / norm.pool_rows, norm.columns / norm.pool_columns, norm.channels});
    const at::Tensor winners = norm.pools() ? at::empty_like(y) : x;
    libtorch_for(x.size(0), [&](int64_t item) {
      cpu::normalise_channels(norm, item_of<float>(x, item), item_of<float>(y, item),
                              item_of<float>(winners, item));
    });
    context->save_for_backward({x, winners, factors, inverse});
    context->saved_data["pool"] = std::vector{norm.pool_rows, norm.pool_columns};
    context->saved_data["slopes"] = std::vector<double>{norm.before, norm.after};
    context->saved_data["training"] = running.training;
    return y;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 torch::autograd::variable_list gradients) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& winners = saved[1];
    const at::Tensor& inverse = saved[3];
    const std::vector<int64_t> pool = context->saved_data["pool"].toIntVector();
    const std::vector<double> slopes = context->saved_data["slopes"].toDoubleVector();
    const cpu::ChannelNorm norm =
        with_factors({x.size(1), x.size(2), x.size(3), pool[0], pool[1],
                      static_cast<float>(slopes[0]), static_cast<float>(slopes[1])},
                     saved[2]);
    const at::Tensor outer = gradients[0].contiguous();
    const auto add = [&](int64_t item, double* own) {
      cpu::sum_channel_gradients(norm, item_of<float>(winners, item), item_of<float>(outer, item),
                                 own);
    };
    // A bare pool has nothing to learn.
    const at::Tensor sums = context->needs_input_grad(1) ? sum_items(x, add).to(at::kFloat)
                                                         : x.new_zeros({2, norm.channels});
    // What comes back through the batch's mean and variance.
    const at::Tensor terms = at::stack({sums[0], sums[1] * inverse.square()}) * saved[2][1] /
                             (x.numel() / norm.channels);
    if (!context->saved_data["training"].toBool()) terms.zero_();
    const at::Tensor inner = at::empty_like(x);
    libtorch_for(x.size(0), [&](int64_t item) {
      cpu::pass_channels_back(norm, item_of<float>(x, item), item_of<float>(winners, item),
                              item_of<float>(outer, item), data_or_null(terms),
                              item_of<float>(inner, item));
    });
    return {inner, sums[1] * inverse, sums[0], at::Tensor(), at::Tensor()};
  }
};

bool fits_kernels(const at::Tensor& x) {
  return uses_cpu_kernels(x.device()) && x.size(-1) % cpu::channel_group == 0;
}

}  // namespace

Flow Flow::max_pool(Extent size) const {
  if (!fits_kernels(values_)) return max_pool(size, {size});
  // A norm that changes nothing, whose kernels need no indices.
  const auto [rows, columns] = pool_of(size);
  const at::Tensor zeros = values_.new_zeros({channels()});
  return next(CpuChannelNorm::apply(
      values_.contiguous(), zeros + 1, zeros,
      cpu::ChannelNorm{values_.size(1), values_.size(2), channels(), rows, columns},
      Running{zeros, zeros + (1 - BatchNorm::epsilon)}));
}

Flow Flow::batch_norm(const AroundNorm& around) const {
  ++pass_->layers;
  const int64_t width = channels();
  const BatchNorm norm{weight("weight", {width}, {1, 1}), weight("bias", {width}, {}),
                       weight("running_mean", {width}, {.trained = false}),
                       weight("running_var", {width}, {1, 1, false})};
  const bool training = pass_->training != nullptr && values_.numel() > width;
  const bool is_grid = values_.dim() == 4;
  const auto [rows, columns] = is_grid ? pool_of(around.pool) : std::array<int64_t, 2>{1, 1};
  if (fits_kernels(values_)) {
    const at::Tensor x =
        (is_grid ? values_ : values_.reshape({values_.size(0), 1, -1, width})).contiguous();
    const cpu::ChannelNorm layout{x.size(1),
                                  x.size(2),
                                  width,
                                  rows,
                                  columns,
                                  slope_of(around.before),
                                  slope_of(around.after)};
    const at::Tensor y =
        CpuChannelNorm::apply(x, norm.scale, norm.shift, layout,
                              Running{norm.running_mean, norm.running_variance, training});
    return next(is_grid ? y : y.view(values_.sizes()));
  }
  const at::Tensor all_rows = activate(around.before).values_.reshape({-1, width});
  const Flow normalised = next(norm(all_rows, training, {}).view(values_.sizes()));
  // A rectifier keeps the order of values, so it may follow the pool, where there are fewer.
  return (rows * columns > 1 ? normalised.max_pool(around.pool) : normalised)
      .activate(around.after);
}

}  // namespace mgc::nn
