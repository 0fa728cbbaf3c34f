// The blocks that follow a stored layer, trained further with a linear layer on their mean.

#include <ATen/ATen.h>

#include "classifiers/heads.h"
#include "classifiers/network.h"
#include "mgc/encoders/encoder.h"

namespace mgc {
namespace {

// Adam takes steps of one size everywhere. The new layer needs larger ones than the blocks bear.
constexpr double new_layer_gain = 30;

Pass pass_after(const Model& model, const FeatureForm::Origin& origin, int blocks) {
  if (!model.facts().resumable)
    throw InputError("finetune trains on clips of a layer's frames, which {} has not.",
                     origin.model);
  const Layer start = Layer::parse(origin.layer);
  const int depth = depth_of(Layer::final(), model.facts().layers);
  if (start.index >= depth || blocks > depth - start.index) {
    throw InputError(
        "finetune trains the blocks above the given layer, and {} has {} above layer {}. Give a "
        "lower one.",
        origin.model, std::max(depth - start.index, 0), origin.layer);
  }
  return {
      {blocks == 0 || start.index + blocks == depth ? Layer::final() : Layer{start.index + blocks}},
      start};
}

std::unique_ptr<TunableBlocks> open_blocks(const FeatureForm& form, int blocks, nn::Device device) {
  if (!form.origin)
    throw InputError("finetune needs one layer of an encoder that mgc runs natively.");
  const std::unique_ptr<Model> model =
      open_model(locate_same_model(form.origin->model, form.origin->checkpoint));
  return model->tune(pass_after(*model, *form.origin, blocks), device);
}

class FineTuned : public Network {
 public:
  FineTuned(int blocks, double dropout, const HeadShape& shape, nn::Device device, Random& random)
      : blocks_(open_blocks(shape.form, blocks, {device.index})),
        classify_(add_dense("classify", shape.segment.width, shape.classes, device, random, 0)),
        dropout_(dropout),
        segment_(shape.segment) {
    for (const auto& [name, parameter] : blocks_->parameters()) parameters_.add(name, parameter);
  }

  at::Tensor forward(const Batch& batch, Random* training) const override {
    at::Tensor means;
    blocks_->encoder()->encode(batch.all().view({-1, segment_.rows, segment_.width}).unbind(),
                               [&](Layer /*layer*/, const std::vector<at::Tensor>& states) {
                                 means = at::stack(states).mean(1);
                               });
    const nn::DenseOptions drop = relu_and_dropout(dropout_, training);
    return classify_(nn::drop_out(means, drop.dropout, drop.seed)) * new_layer_gain;
  }

 private:
  std::unique_ptr<TunableBlocks> blocks_;
  Dense classify_;
  double dropout_;
  MatrixSize segment_;
};

}  // namespace

Head finetune_head(HeadOptions& options) {
  const int blocks = options.whole("blocks", 0, 0, 256);
  AdamSettings adam = options.settings().over(
      {.epochs = 20, .patience = 3, .batch_size = 8, .learning_rate = 1e-4, .dropout = 0.1});
  adam.test_in_training_mode = false;
  // As for any network, and each block keeps about 24 values for one of its input.
  const auto working_bytes = [=](const HeadShape& shape) {
    uint64_t weights = 0;
    for (const std::unique_ptr<TunableBlocks> opened = open_blocks(shape.form, blocks, {});
         const auto& [name, parameter] : opened->parameters())
      weights += parameter.nbytes();
    const auto width = static_cast<uint64_t>(shape.segment.width);
    return 9 * weights +
           4 * weights / width * static_cast<uint64_t>(shape.segment.rows * adam.batch_size);
  };
  Head head = network_head(
      [=](const HeadShape& shape, nn::Device device, Random& random) {
        return std::make_unique<FineTuned>(blocks, adam.dropout, shape, device, random);
      },
      {.adam = adam},
      Clips{.of = FeatureForm::Kind::embeddings, .rows = options.whole("frames", 250, 1, 30'000)});
  head.cost.large_network = working_bytes;
  return head;
}

}  // namespace mgc
