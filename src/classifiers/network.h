#pragma once

#include <ATen/core/Tensor.h>

#include <map>

#include "mgc/classifiers/classifier.h"
#include "mgc/core/random.h"

namespace mgc {

/// A neural head, as the one trainer sees it.
class Network {
 public:
  virtual ~Network() = default;
  /// [batch, width] to logits, [batch, classes]. `training` draws the dropout; null turns it off.
  virtual at::Tensor forward(const at::Tensor& batch, Random* training) const = 0;
  [[nodiscard]] virtual std::vector<at::Tensor> parameters() const = 0;
  /// The weights under the names and in the layout that the same network has in PyTorch.
  [[nodiscard]] virtual std::map<std::string, at::Tensor> state_dict() const = 0;
};

struct NetworkShape {
  int64_t inputs = 0;
  int64_t classes = 0;
};

using NetworkFactory = std::unique_ptr<Network> (*)(const HeadSettings&, NetworkShape, at::Device,
                                                    Random&);

// A new neural head is one such function, and one line in classifier.cpp.
std::unique_ptr<Network> make_mlp(const HeadSettings& settings, NetworkShape shape,
                                  at::Device device, Random& random);

/// Adam on shuffled segments, with early stopping on the validation loss.
std::unique_ptr<Classifier> make_trainer(NetworkFactory factory, const HeadSettings& settings,
                                         nn::Device device);

}  // namespace mgc
