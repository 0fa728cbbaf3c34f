#include "classifiers/networks/design.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "classifiers/network.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

class DesignedNetwork : public Network {
 public:
  /// Without `random` the weights are left unset.
  DesignedNetwork(const Design& design, const HeadShape& shape, nn::Device device, Random* random)
      : design_(design), shape_(shape), precision_(device.precision) {
    const at::NoGradGuard no_gradients;
    nn::FlowPass pass{weights_, random};
    run(pass, at::zeros({1, shape.segment.rows, shape.segment.width}, nn::torch_device(device)));
    activation_bytes_ = pass.activation_bytes;
  }

  at::Tensor forward(const Batch& batch, Random* training) const override {
    nn::FlowPass pass{.weights = weights_, .training = training, .precision = precision_};
    return run(pass, batch.all().view({-1, shape_.segment.rows, shape_.segment.width}));
  }

  // A weight has a gradient, two moments and a best value, and a checkpoint copies four of the
  // five. The gradients of activations come and go, but the blocks that held them are kept.
  [[nodiscard]] uint64_t working_bytes() const {
    uint64_t bytes = 2 * activation_bytes_ * static_cast<uint64_t>(design_.adam.batch_size);
    for (const at::Tensor& parameter : parameters_.trained()) bytes += 9 * parameter.nbytes();
    return bytes;
  }

 private:
  at::Tensor run(nn::FlowPass& pass, const at::Tensor& clips) const {
    if (design_.input == FeatureForm::Kind::waveform)
      pass.sample_rate = static_cast<double>(shape_.segment.rows) / design_.clip_seconds;
    return design_.body(nn::Flow::begin(pass, clips), design_.adam.dropout)
        .dense(shape_.classes)
        .values();
  }

  Design design_;
  HeadShape shape_;
  nn::Precision precision_;
  mutable nn::FlowWeights weights_{parameters_};  // only the first pass adds to them
  uint64_t activation_bytes_ = 0;
};

}  // namespace

Head head_of(const Design& design, HeadOptions& options) {
  Design chosen = design;
  chosen.clip_seconds = options.number("clip", design.clip_seconds, 0.1, 600);
  chosen.overlap = options.number("overlap", design.overlap, 0, 0.99);
  chosen.adam = options.settings().over(design.adam);
  chosen.adam.test_in_training_mode = false;  // no memory holds a fold of clips as one batch
  Head head = network_head(
      [chosen](const HeadShape& shape, nn::Device device, Random& random) {
        return std::make_unique<DesignedNetwork>(chosen, shape, device, &random);
      },
      {.adam = chosen.adam,
       .early_stopping = options.choice("early-stopping", {"true", "false"}) == "true"},
      Clips{chosen.input, chosen.clip_seconds, chosen.overlap});
  head.cost.large_network = [chosen](const HeadShape& shape) {
    return DesignedNetwork(chosen, shape, nn::Device(), nullptr).working_bytes();
  };
  return head;
}

}  // namespace mgc
