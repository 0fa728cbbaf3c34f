#pragma once

#include <functional>

#include "encoders/transformer.h"
#include "mgc/encoders/encoder.h"

namespace mgc {

/// From an encoder's input to layer 0.
using Embedding = std::function<at::Tensor(const at::Tensor&)>;

/// What sets a family of native encoders apart. All else is the one transformer.
struct Architecture {
  InputFormat input;
  TransformerConfig transformer;
  /// A tensor that every checkpoint of the family has; see Weights.
  std::string anchor;
  /// Empty when the last block's output is the model's.
  std::string final_norm;
  std::function<BlockNames(const Weights&)> block_names;
  std::function<Embedding(const Weights&)> load_embedding;
};

// A new family is one such function, and one line in native.cpp.
Architecture wav2vec2_architecture(const ConfigReader& config, const ConfigReader& preprocessor);
Architecture ast_architecture(const ConfigReader& config, const ConfigReader& preprocessor);

std::unique_ptr<Model> open_native_model(const ModelFiles& files);

}  // namespace mgc
