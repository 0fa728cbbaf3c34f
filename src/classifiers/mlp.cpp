// The head of the paper's text, and the larger one that its tables came from.

#include <ATen/ATen.h>

#include <cmath>
#include <optional>

#include "classifiers/network.h"
#include "mgc/nn/dense.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

struct MlpLayout {
  /// From the inputs to the classes.
  std::vector<int64_t> widths;
  bool batch_norm = false;
  double dropout = 0;
};

/// Each hidden layer is linear, optionally batch norm, ReLU and dropout.
class Mlp : public Network {
 public:
  Mlp(const MlpLayout& layout, nn::Device device, Random& random)
      : dropout_(layout.dropout), precision_(device.precision) {
    const std::vector<int64_t>& widths = layout.widths;
    for (size_t index = 0; index + 1 < widths.size(); ++index) {
      // PyTorch's default: uniform within 1 / √inputs.
      const double bound = 1 / std::sqrt(static_cast<double>(widths[index]));
      const auto draw = [&](at::IntArrayRef shape) {
        const at::Tensor tensor = at::empty(shape, at::kFloat);
        std::generate_n(tensor.mutable_data_ptr<float>(), tensor.numel(),
                        [&] { return random.uniform(-bound, bound); });
        return tensor.to(nn::torch_device(device)).requires_grad_();
      };
      layers_.push_back({draw({widths[index], widths[index + 1]}), draw({widths[index + 1]})});
      if (layout.batch_norm && index + 2 < widths.size())
        layers_.back().norm.emplace(widths[index + 1], nn::torch_device(device));
    }
  }

  at::Tensor forward(const Batch& batch, Random* training) const override {
    at::Tensor x;
    for (const Dense& layer : layers_) {
      const auto activation = [&] {
        nn::DenseOptions options{.relu = &layer != &layers_.back()};
        if (options.relu && training != nullptr) {
          options.dropout = dropout_;
          options.seed = static_cast<uint32_t>(training->next());
        }
        return options;
      };
      const auto product = [&](const at::Tensor& rows) {
        nn::DenseOptions options = layer.norm ? nn::DenseOptions() : activation();
        // Nearly all the work is in the first layer.
        if (&layer == layers_.data())
          options.narrowest = nn::allowed(precision_, nn::Arithmetic::int8);
        return nn::dense(rows, layer.weight, layer.bias, options);
      };
      x = x.defined() ? product(x) : batch.map(product);
      if (layer.norm) x = (*layer.norm)(x, training != nullptr, activation());
    }
    return x;
  }

  [[nodiscard]] std::vector<at::Tensor> parameters() const override {
    std::vector<at::Tensor> all;
    for (const Dense& layer : layers_) {
      all.insert(all.end(), {layer.weight, layer.bias});
      if (layer.norm) all.insert(all.end(), {layer.norm->scale, layer.norm->shift});
    }
    return all;
  }

  // As in Sequential(Linear, [BatchNorm1d,] ReLU, Dropout, Linear, ...).
  [[nodiscard]] std::map<std::string, at::Tensor> state_dict() const override {
    std::map<std::string, at::Tensor> state;
    int position = 0;
    const auto put = [&](const char* name, const at::Tensor& tensor) {
      state[fmt::format("{}.{}", position, name)] = tensor.detach();
    };
    for (const Dense& layer : layers_) {
      put("weight", layer.weight.t());
      put("bias", layer.bias);
      if (layer.norm) {
        ++position;
        put("weight", layer.norm->scale);
        put("bias", layer.norm->shift);
        put("running_mean", layer.norm->running_mean);
        put("running_var", layer.norm->running_variance);
      }
      position += 3;
    }
    return state;
  }

 private:
  struct Dense {
    at::Tensor weight;  // [in, out]
    at::Tensor bias;
    std::optional<nn::BatchNorm> norm;
  };

  std::vector<Dense> layers_;
  double dropout_;
  nn::Precision precision_;
};

}  // namespace

std::unique_ptr<Network> make_mlp(const HeadSettings& settings, NetworkShape shape,
                                  nn::Device device, Random& random) {
  return std::make_unique<Mlp>(
      MlpLayout{{shape.inputs, 128, 64, shape.classes}, false, settings.dropout}, device, random);
}

std::unique_ptr<Network> make_paper_mlp(const HeadSettings& settings, NetworkShape shape,
                                        nn::Device device, Random& random) {
  return std::make_unique<Mlp>(
      MlpLayout{{shape.inputs, 128, 64, 64, shape.classes}, true, settings.dropout}, device,
      random);
}

}  // namespace mgc
