// Recurrence and attention.

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/custom_function.h>

#include "mgc/nn/flow.h"

namespace mgc::nn {
namespace {

// One node for the whole sequence, where autograd would record three for each step.
struct IndependentRecurrence : torch::autograd::Function<IndependentRecurrence> {
  // [batch, time, width] and [width]
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& drive,
                            const at::Tensor& memory) {
    at::Tensor states = drive.clone();
    const std::vector<at::Tensor> steps = states.unbind(1);
    for (size_t step = 0; step < steps.size(); ++step)
      (step == 0 ? steps[0] : steps[step].addcmul_(steps[step - 1], memory)).relu_();
    context->save_for_backward({states, memory});
    return states;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 torch::autograd::variable_list gradients) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const at::Tensor inner = gradients[0].clone(at::MemoryFormat::Contiguous);
    const std::vector<at::Tensor> steps = inner.unbind(1);
    const std::vector<at::Tensor> active = saved[0].sign().unbind(1);
    for (size_t step = steps.size(); step-- > 0;) {
      if (step + 1 < steps.size()) steps[step].addcmul_(steps[step + 1], saved[1]);
      steps[step].mul_(active[step]);
    }
    return {inner, (inner.slice(1, 1) * saved[0].slice(1, 0, -1)).sum(0).sum(0)};
  }
};

}  // namespace

std::tuple<at::Tensor, at::Tensor> Flow::run_gru(int64_t width, bool both_ways) const {
  ++pass_->layers;
  const double bound = 1 / std::sqrt(static_cast<double>(width));
  std::vector<at::Tensor> weights;
  for (const char* direction : both_ways ? std::vector{"", "_reverse"} : std::vector{""}) {
    const auto add = [&](const char* name, at::IntArrayRef shape) {
      weights.push_back(weight(fmt::format("{}_l0{}", name, direction), shape, {-bound, bound}));
    };
    add("weight_ih", {3 * width, channels()});
    add("weight_hh", {3 * width, width});
    add("bias_ih", {3 * width});
    add("bias_hh", {3 * width});
  }
  // cuDNN copies the weights into one block, and warns of that at every call.
  struct : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
  } silence;
  const c10::WarningUtils::WarningHandlerGuard in_this_thread(&silence);
  return at::gru(values_, values_.new_zeros({both_ways ? 2 : 1, values_.size(0), width}), weights,
                 /*has_biases=*/true, /*num_layers=*/1, /*dropout=*/0,
                 /*train=*/pass_->training != nullptr, both_ways, /*batch_first=*/true);
}

Flow Flow::gru(int64_t width) const {
  return next(std::get<0>(run_gru(width, false)));
}

Flow Flow::gru_both_ways(int64_t width) const {
  return next(std::get<1>(run_gru(width, true)).transpose(0, 1).flatten(1));
}

Flow Flow::indrnn(int64_t width, bool long_memory) const {
  const Flow drive = dense(width);
  const double most = std::pow(2, 1 / static_cast<double>(values_.size(1)));
  const at::Tensor memory = weight("recurrent", {width}, {long_memory ? 1 / most : 0, 1});
  return next(IndependentRecurrence::apply(drive.values_, memory.clamp(-most, most)));
}

Flow Flow::last_step() const {
  return next(values_.select(1, -1));
}

Flow Flow::with_positions() const {
  ++pass_->layers;
  return next(values_ + weight("weight", values_.sizes().slice(1), {-0.035, 0.035}));
}

Flow Flow::self_attention(int64_t heads) const {
  // Queries, keys and values, each [batch, heads, time, width / heads].
  const std::vector<at::Tensor> parts =
      dense(3 * channels()).values_.unflatten(2, {3, heads, -1}).permute({2, 0, 3, 1, 4}).unbind();
  const at::Tensor mixed = at::scaled_dot_product_attention(parts[0], parts[1], parts[2]);
  return next(mixed.transpose(1, 2).flatten(2)).dense(channels());
}

}  // namespace mgc::nn
