#pragma once

#include <memory>
#include <optional>
#include <span>

#include "mgc/nn/adam.h"
#include "mgc/nn/dense.h"

namespace mgc::nn {

/// Linear layers, of which all but the last go on with their norm, if any, ReLU and dropout.
struct PlainMlp {
  struct Layer {
    at::Tensor weight;  // [in, out]
    at::Tensor bias;
    std::optional<BatchNorm> norm;
  };

  std::vector<Layer> layers;
  double dropout = 0;
  Precision precision = Precision::exact;
};

/// Trains such a network on a GPU with one launch for each epoch. It takes the steps that `dense`,
/// `BatchNorm`, `cross_entropy` and `Adam` take on the CPU, and drops the same units. It fills only
/// a part of a large card, so that others can train beside it.
class FusedMlp {
 public:
  struct Training {
    int batch_size = 0;
    double smoothing = 0;
    bool double_softmax = false;
    /// The loss gains alpha / 2 times the squared weights, over the size of the batch.
    double alpha = 0;
  };

  /// It changes the tensors of `network` and `adam` in place. `features` is [rows, width],
  /// anywhere. The result is null where the kernel cannot run, or they do not fit the device.
  static std::unique_ptr<FusedMlp> create(const PlainMlp& network, Adam& adam,
                                          const at::Tensor& features, const Training& training);
  FusedMlp(const PlainMlp& network, Adam& adam, std::shared_ptr<at::Tensor> features,
           const Training& training);
  ~FusedMlp();
  FusedMlp(const FusedMlp&) = delete;
  FusedMlp& operator=(const FusedMlp&) = delete;

  /// One pass over these rows, in order. `draw` gives the dropout's seed for each hidden layer of
  /// each step. Returns the sum of the rows' losses, on the device.
  at::Tensor train(std::span<const int64_t> rows, const at::Tensor& labels,
                   const std::function<uint32_t()>& draw);
  /// In evaluation mode, with the weights as `train` left them.
  [[nodiscard]] at::Tensor logits(std::span<const int64_t> rows) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mgc::nn
