#pragma once

#include <algorithm>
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

/// A user's model has failed on a window. Whoever knows the track adds its name and the model's.
class ModelFault : public InputError {
  using InputError::InputError;
};

/// A model that is loaded for one pass.
class Encoder {
 public:
  /// Takes a layer's state for each window, [segments, width], on the encoder's device.
  using Emit = std::function<void(Layer, const std::vector<at::Tensor>&)>;

  virtual ~Encoder() = default;
  /// Encodes windows of any lengths, with no padding, and emits the wanted layers in order. Each is
  /// [samples] or [frames, mel bins], or its state at the pass's `start`. Only a native model takes
  /// several. Threads may share an encoder.
  virtual void encode(const std::vector<at::Tensor>& windows, const Emit& emit) const = 0;
};

/// The blocks of a pass that has a `start`, with weights that can be trained.
class TunableBlocks {
 public:
  virtual ~TunableBlocks() = default;

  /// By their names in the checkpoint.
  [[nodiscard]] virtual const std::map<std::string, at::Tensor>& parameters() const = 0;

  /// With the weights as they are now. It can be differentiated if gradients are on.
  [[nodiscard]] virtual std::unique_ptr<Encoder> encoder() const = 0;
};

/// What a layer has for one window.
struct LayerShape {
  int64_t width = 0;
  /// How many rows are segments, by the window's samples. Without it, all are.
  std::optional<Framing> framing;
  /// The number of rows, if it is the same for any window. Else they are the segments.
  int64_t tokens = 0;
};

struct ModelFacts {
  /// "native", "torchscript" or "plugin"
  std::string backend;
  InputFormat input;
  std::vector<Layer> layers;
  /// One for each of those.
  std::vector<LayerShape> shapes;
  /// Whether a Pass may have a `start`.
  bool resumable = false;
  /// The blocks below `final`, or 0 if that is not known.
  int depth = 0;

  [[nodiscard]] const LayerShape& shape_of(Layer layer) const {
    return shapes.at(std::ranges::find(layers, layer) - layers.begin());
  }
};

/// A model whose settings are read and checked, and whose weights are not yet loaded.
class Model {
 public:
  virtual ~Model() = default;
  [[nodiscard]] virtual const ModelFacts& facts() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Encoder> load(const Pass& pass,
                                                      nn::Device device) const = 0;

  /// Only for a model that is `resumable`.
  [[nodiscard]] virtual std::unique_ptr<TunableBlocks> tune(const Pass& /*pass*/,
                                                            nn::Device /*device*/) const {
    throw InputError("a TorchScript model or a plug-in cannot be fine-tuned.");
  }
};

std::unique_ptr<Model> open_model(const ModelFiles& files);

/// With seeded random weights. `config` holds the keys of config.json and of the preprocessor's.
std::unique_ptr<Model> random_model(const Json& config);

/// A hash of the content of all the model's files.
std::string hash_model(const ModelFiles& files);

/// Refuses a model whose files no longer have that hash.
ModelFiles locate_same_model(const std::string& model, const std::string& hash);

}  // namespace mgc
