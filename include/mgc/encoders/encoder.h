#pragma once

#include <functional>
#include <memory>

#include "mgc/encoders/input_format.h"
#include "mgc/encoders/layer.h"
#include "mgc/encoders/model_files.h"
#include "mgc/nn/device.h"

namespace at {
class Tensor;
}

namespace mgc {

/// A model that is loaded for one pass.
class Encoder {
 public:
  /// Takes a layer's state, [segments, width], which is on the encoder's device.
  using Emit = std::function<void(Layer, const at::Tensor&)>;

  virtual ~Encoder() = default;
  /// Encodes one window and emits the wanted layers in order. `input` is [samples] or
  /// [frames, mel bins], or the state of the pass's `start`. Threads may share an encoder.
  virtual void encode(const at::Tensor& input, const Emit& emit) const = 0;
};

struct ModelFacts {
  /// "native" or "torchscript"
  std::string backend;
  InputFormat input;
  int64_t width = 0;
  std::vector<Layer> layers;
  /// Whether a Pass may have a `start`.
  bool resumable = false;
};

/// A model whose settings are read and checked, and whose weights are not yet loaded.
class Model {
 public:
  virtual ~Model() = default;
  [[nodiscard]] virtual const ModelFacts& facts() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Encoder> load(const Pass& pass,
                                                      nn::Device device) const = 0;
};

std::unique_ptr<Model> open_model(const ModelFiles& files);

/// A hash of the content of all the model's files.
std::string hash_model(const ModelFiles& files);

}  // namespace mgc
