#include "mgc/nn/lbfgs.h"

#include <ATen/ATen.h>
#include <lbfgs.h>
#include <torch/csrc/autograd/autograd.h>

#include "mgc/core/handle.h"
#include "mgc/core/stop.h"

namespace mgc::nn {
namespace {

// libLBFGS works on one vector of doubles, which may be longer than the parameters.
struct Problem {
  const std::vector<at::Tensor>& parameters;
  const std::function<LossAndGradient()>& differentiate;
  /// It must not pass through C.
  std::exception_ptr fault;

  static void gather(const std::vector<at::Tensor>& tensors, double* to) {
    for (const at::Tensor& tensor : tensors) {
      const at::Tensor values = tensor.cpu().contiguous();
      to = std::copy_n(values.const_data_ptr<float>(), values.numel(), to);
    }
  }

  void set_parameters(const double* from) const {
    for (const at::Tensor& parameter : parameters) {
      const at::Tensor values =
          parameter.is_cpu() ? parameter.detach() : at::empty(parameter.sizes(), at::kFloat);
      std::copy_n(from, values.numel(), values.mutable_data_ptr<float>());
      if (!parameter.is_cpu()) parameter.detach().copy_(values);
      from += values.numel();
    }
  }
};

double evaluate(void* instance, const double* x, double* gradient, int size, double /*step*/) {
  auto& problem = *static_cast<Problem*>(instance);
  std::fill_n(gradient, size, 0.0);
  try {
    if (problem.fault) return 0;
    stop_if_requested();
    problem.set_parameters(x);
    const LossAndGradient sum = problem.differentiate();
    Problem::gather(sum.gradients, gradient);
    return sum.loss;
  } catch (...) {
    problem.fault = std::current_exception();
    return 0;
  }
}

int should_stop(void* /*instance*/, const double* /*x*/, const double* gradient, double /*loss*/,
                double /*x_norm*/, double /*gradient_norm*/, double /*step*/, int size,
                int /*iteration*/, int /*evaluations*/) {
  return std::all_of(gradient, gradient + size,
                     [](double value) { return std::abs(value) <= 1e-4; })
             ? 1
             : 0;
}

}  // namespace

void LossAndGradient::add(const at::Tensor& part, const std::vector<at::Tensor>& parameters) {
  std::vector<at::Tensor> own = torch::autograd::grad({part}, parameters);
  for (size_t index = 0; index < gradients.size(); ++index) own[index] += gradients[index];
  gradients = std::move(own);
  loss += part.item<double>();
}

void minimise_with_lbfgs(const std::vector<at::Tensor>& parameters, int iterations,
                         const std::function<LossAndGradient()>& differentiate) {
  int64_t count = 0;
  for (const at::Tensor& parameter : parameters) count += parameter.numel();
  const auto size =
      c10::checked_convert<int>((count + 15) / 16 * 16, "int");  // as its SSE build requires
  const Handle<double, lbfgs_free> x(lbfgs_malloc(size));
  if (!x) throw std::bad_alloc();
  std::fill_n(x.get(), size, 0.0);
  Problem problem{parameters, differentiate};
  Problem::gather(parameters, x.get());
  lbfgs_parameter_t settings;
  lbfgs_parameter_init(&settings);
  settings.m = 10;
  settings.epsilon = 0;
  settings.max_iterations = iterations;
  // A line search that fails, as it does once rounding hides the gradient, leaves the last good
  // point.
  const int status = lbfgs(size, x.get(), nullptr, evaluate, should_stop, &problem, &settings);
  if (problem.fault) std::rethrow_exception(problem.fault);
  if (status == LBFGSERR_OUTOFMEMORY) throw std::bad_alloc();
  problem.set_parameters(x.get());
}

}  // namespace mgc::nn
