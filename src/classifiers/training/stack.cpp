#include "classifiers/training/stack.h"

#include <ATen/core/grad_mode.h>
#include <fmt/ranges.h>
#include <torch/csrc/autograd/autograd.h>

#include <ranges>

#include "mgc/core/parallel.h"
#include "mgc/core/stop.h"

namespace mgc {
namespace {

std::string key_of(const Steps& head) {
  const Learner& learner = head.learner;
  std::string key = fmt::format("{} {} {} {} {} {} {} {}", learner.network->stack_key(),
                                learner.objective.is_tagging(), learner.objective.double_softmax,
                                learner.alpha, head.smoothing, head.optimiser.learning_rate,
                                head.batches.size.rows, c10::toString(head.batches.type));
  for (const at::Tensor& parameter : head.optimiser.parameters)
    key += fmt::format(" {}", fmt::join(parameter.sizes(), "x"));
  return key;
}

// Libraries choose their kernels by shape, and each kernel rounds in its own way. So a stack always
// has this many slots, however many are filled.
int64_t slots_for(const Steps& head) {
  constexpr int64_t most_values = 1 << 27;
  const auto [batch, width] = head.batches.size;
  int64_t values = batch * width;
  for (const at::Tensor& parameter : head.optimiser.parameters)
    values += 4 * parameter.numel() + batch * parameter.size(-1);
  return std::clamp<int64_t>(most_values / values, 1, heads_in_stack);
}

class Stack {
 public:
  Stack(std::span<const Steps* const> heads, int64_t slots)
      : heads_(heads), first_(*heads.front()), slots_(slots), pairs_(heads.size()) {
    int64_t size = 0;
    for (const at::Tensor& parameter : first_.optimiser.parameters) size += parameter.numel();
    // Each head's parameters are one row, so that Adam has one tensor for each. Rows stay aligned.
    padding_ = first_.optimiser.steps.new_zeros({slots, divide_up(size, 64) * 64 - size});
    const at::Tensor rows = padding_.new_zeros({3, slots, size + padding_.size(1)});
    parameters_ = lay_out(rows[0], &nn::Adam::parameters);
    lay_out(rows[1], &nn::Adam::means);
    lay_out(rows[2], &nn::Adam::variances);
    optimiser_ = {rows[0].unbind(), rows[1].unbind(), rows[2].unbind(), padding_.new_zeros({slots}),
                  first_.optimiser.learning_rate};
    pair(optimiser_.steps, [](const Steps& head) { return head.optimiser.steps; });
    for (const auto& [own, all] : std::views::zip(first_.optimiser.parameters, parameters_)) {
      all = all.detach().requires_grad_();
      stacks_[own.unsafeGetTensorImpl()] = all;
    }
    for (const auto& [index, own] : std::views::enumerate(statistics_of(first_))) {
      const at::Tensor all = stacks_[own.unsafeGetTensorImpl()] =
          own.new_zeros({slots, own.size(0)});
      pair(all, [&](const Steps& head) { return statistics_of(head)[index]; });
    }
    total_loss_ = first_.total_loss.new_zeros({slots});
    pair(total_loss_, [](const Steps& head) { return head.total_loss; });
  }

  void run() {
    const auto [batch, width] = first_.batches.size;
    const StackOf stack_of = [&](const at::Tensor& own) {
      return stacks_.at(own.unsafeGetTensorImpl());
    };
    const StackedNetwork network = first_.learner.network->stacked(stack_of, batch);
    const at::Tensor input = padding_.new_zeros({slots_, batch, width}, first_.batches.type);
    std::vector<at::Tensor> inputs = input.unbind();
    std::vector<at::Tensor> targets(slots_, at::zeros_like(first_.targets.narrow(0, 0, batch)));
    std::vector<Random*> randoms(slots_);
    for (const Pairs& pairs : pairs_) at::_foreach_copy_(pairs.stacked, pairs.own);
    for (int64_t step = 0;; ++step) {
      stop_if_requested();
      for (const auto& [slot, head] : std::views::enumerate(heads_)) {
        // A head with fewer rows leaves early, and nobody reads what its slot computes after that.
        if (step == head->batches.count) at::_foreach_copy_(pairs_[slot].own, pairs_[slot].stacked);
        randoms[slot] = step < head->batches.count ? &head->random : nullptr;
        if (randoms[slot] == nullptr) continue;
        head->batches.read(step, inputs[slot]);
        targets[slot] = head->targets.narrow(0, step * batch, batch);
      }
      if (std::ranges::count(randoms, nullptr) == slots_) return;
      const at::Tensor losses = first_.learner.objective.loss(
          network(input.to(at::kFloat), randoms), at::stack(targets), first_.smoothing);
      minimise(first_.learner.with_penalty(losses.sum(), batch, stack_of));
      total_loss_.add_(losses.detach(), batch);
    }
  }

 private:
  /// A head's tensors, and their places in the stack.
  struct Pairs {
    std::vector<at::Tensor> own;
    std::vector<at::Tensor> stacked;
  };

  static const std::vector<at::Tensor>& statistics_of(const Steps& head) {
    return head.learner.network->parameters().statistics();
  }

  void pair(const at::Tensor& all, const std::function<at::Tensor(const Steps&)>& own) {
    for (const auto& [slot, pairs] : std::views::enumerate(pairs_)) {
      pairs.own.push_back(own(*heads_[slot]).detach());
      pairs.stacked.push_back(all[slot]);
    }
  }

  // Returns each tensor's columns of `rows`, as [slots, its own sizes].
  std::vector<at::Tensor> lay_out(const at::Tensor& rows,
                                  std::vector<at::Tensor> nn::Adam::* tensors) {
    std::vector<at::Tensor> stacks;
    for (int64_t column = 0; const at::Tensor& like : first_.optimiser.*tensors) {
      const size_t index = stacks.size();
      stacks.push_back(rows.narrow(1, column, like.numel()).unflatten(1, like.sizes()));
      pair(stacks.back(), [&](const Steps& head) { return (head.optimiser.*tensors)[index]; });
      column += like.numel();
    }
    return stacks;
  }

  void minimise(const at::Tensor& loss) const {
    std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, parameters_);
    for (at::Tensor& gradient : gradients) gradient = gradient.flatten(1);
    gradients.push_back(padding_);
    optimiser_.step(at::cat(gradients, 1).unbind());
  }

  std::span<const Steps* const> heads_;
  const Steps& first_;
  int64_t slots_;
  std::vector<Pairs> pairs_;
  /// By the first head's tensors.
  std::map<const c10::TensorImpl*, at::Tensor> stacks_;
  std::vector<at::Tensor> parameters_;
  at::Tensor padding_;
  at::Tensor total_loss_;
  nn::Adam optimiser_;
};

}  // namespace

void step_in_stacks(std::span<const Steps* const> heads) {
  std::map<std::string, std::vector<const Steps*>> by_shape;
  for (const Steps* head : heads) by_shape[key_of(*head)].push_back(head);
  for (const auto& alike : by_shape | std::views::values) {
    const int64_t slots = slots_for(*alike.front());
    for (const auto& some : std::span(alike) | std::views::chunk(slots)) Stack(some, slots).run();
  }
}

}  // namespace mgc
