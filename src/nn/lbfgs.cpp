#include "mgc/nn/lbfgs.h"

#include <torch/optim/lbfgs.h>

namespace mgc::nn {

void minimise_with_lbfgs(const std::vector<at::Tensor>& parameters, int iterations,
                         const std::function<double()>& differentiate) {
  torch::optim::LBFGS optimiser(parameters, torch::optim::LBFGSOptions()
                                                .max_iter(iterations)
                                                .max_eval(int64_t{5} * iterations)
                                                .tolerance_grad(1e-4)
                                                .history_size(10)
                                                .line_search_fn("strong_wolfe"));
  optimiser.step([&] {
    optimiser.zero_grad();
    return at::scalar_tensor(differentiate(), at::kDouble);
  });
  optimiser.zero_grad();
}

}  // namespace mgc::nn
