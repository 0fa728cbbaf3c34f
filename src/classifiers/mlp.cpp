// The head of the paper's text: 128 and 64 units, each with ReLU and dropout.

#include <ATen/ATen.h>

#include <cmath>

#include "classifiers/network.h"
#include "mgc/nn/dense.h"

namespace mgc {
namespace {

class Mlp : public Network {
 public:
  Mlp(const std::vector<int64_t>& widths, double dropout, at::Device device, Random& random)
      : dropout_(dropout) {
    for (size_t index = 0; index + 1 < widths.size(); ++index) {
      // PyTorch's default: uniform within 1 / √inputs.
      const double bound = 1 / std::sqrt(static_cast<double>(widths[index]));
      const auto draw = [&](at::IntArrayRef shape) {
        const at::Tensor tensor = at::empty(shape, at::kFloat);
        std::generate_n(tensor.mutable_data_ptr<float>(), tensor.numel(),
                        [&] { return random.uniform(-bound, bound); });
        return tensor.to(device).requires_grad_();
      };
      layers_.push_back({draw({widths[index], widths[index + 1]}), draw({widths[index + 1]})});
    }
  }

  at::Tensor forward(const at::Tensor& batch, Random* training) const override {
    at::Tensor x = batch;
    for (const Dense& layer : layers_) {
      nn::DenseOptions options{.relu = &layer != &layers_.back()};
      if (options.relu && training != nullptr) {
        options.dropout = dropout_;
        options.seed = static_cast<uint32_t>(training->next());
      }
      x = nn::dense(x, layer.weight, layer.bias, options);
    }
    return x;
  }

  [[nodiscard]] std::vector<at::Tensor> parameters() const override {
    std::vector<at::Tensor> all;
    for (const Dense& layer : layers_) all.insert(all.end(), {layer.weight, layer.bias});
    return all;
  }

  [[nodiscard]] std::map<std::string, at::Tensor> state_dict() const override {
    std::map<std::string, at::Tensor> state;
    for (size_t index = 0; index < layers_.size(); ++index) {
      // As in Sequential(Linear, ReLU, Dropout, Linear, ...).
      state[fmt::format("{}.weight", 3 * index)] = layers_[index].weight.t();
      state[fmt::format("{}.bias", 3 * index)] = layers_[index].bias;
    }
    return state;
  }

 private:
  struct Dense {
    at::Tensor weight;  // [in, out]
    at::Tensor bias;
  };

  std::vector<Dense> layers_;
  double dropout_;
};

}  // namespace

std::unique_ptr<Network> make_mlp(const HeadSettings& settings, NetworkShape shape,
                                  at::Device device, Random& random) {
  return std::make_unique<Mlp>(std::vector<int64_t>{shape.inputs, 128, 64, shape.classes},
                               settings.dropout, device, random);
}

}  // namespace mgc
