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

using NetworkFactory = std::unique_ptr<Network> (*)(const HeadSettings&, NetworkShape, nn::Device,
                                                    Random&);

// A new neural head is one such function, and one line in classifier.cpp.
std::unique_ptr<Network> make_mlp(const HeadSettings& settings, NetworkShape shape,
                                  nn::Device device, Random& random);
std::unique_ptr<Network> make_paper_mlp(const HeadSettings& settings, NetworkShape shape,
                                        nn::Device device, Random& random);

/// Adam on shuffled segments, with early stopping on the validation loss.
std::unique_ptr<Classifier> make_trainer(NetworkFactory factory, const HeadSettings& settings,
                                         nn::Device device);

}  // namespace mgc
