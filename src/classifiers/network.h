#pragma once

#include <ATen/core/Tensor.h>

#include <map>

#include "mgc/classifiers/classifier.h"
#include "mgc/core/random.h"

namespace mgc {

/// Rows of the features, gathered when a network first reads them.
class Batch {
 public:
  Batch(at::Tensor matrix, std::span<const int64_t> rows, at::Device device)
      : matrix_(std::move(matrix)), rows_(rows), device_(device) {}

  /// Applies a function that treats each row alone, to [rows, width]. A very large batch goes
  /// through it in pieces, so that its features are never copied whole.
  at::Tensor map(const std::function<at::Tensor(const at::Tensor&)>& function) const;

 private:
  at::Tensor matrix_;
  std::span<const int64_t> rows_;
  at::Device device_;
};

/// A neural head, as the one trainer sees it.
class Network {
 public:
  virtual ~Network() = default;
  /// Returns logits, [rows, classes]. `training` draws the dropout; null is evaluation mode.
  virtual at::Tensor forward(const Batch& batch, Random* training) const = 0;
  [[nodiscard]] virtual std::vector<at::Tensor> parameters() const = 0;
  /// Views of the weights and running statistics, named and laid out as in PyTorch.
  [[nodiscard]] virtual std::map<std::string, at::Tensor> state_dict() const = 0;
};

struct NetworkShape {
  int64_t inputs = 0;
  int64_t classes = 0;
};

using NetworkFactory = std::function<std::unique_ptr<Network>(NetworkShape, nn::Device, Random&)>;

/// How the one trainer minimises a network's loss.
struct Solver {
  /// L-BFGS on all segments at once; or, if 0, Adam on shuffled batches as the HeadSettings say.
  int lbfgs_iterations = 0;
  /// With Adam: whether to keep the weights with the lowest validation loss.
  bool early_stopping = true;
  /// The loss gains alpha / 2 times the squared weights, over the number of segments in a step.
  /// It may depend on the number of classes.
  std::function<double(int classes)> alpha = [](int) { return 0.0; };
};

Head network_head(NetworkFactory factory, const HeadSettings& settings, const Solver& solver = {});

}  // namespace mgc
