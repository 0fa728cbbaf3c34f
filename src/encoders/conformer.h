#pragma once

#include "encoders/native.h"

namespace mgc {

/// What a family calls the parts of block N, after `blocks` + "N.". Those of a feed-forward step
/// follow "ffn1." and "ffn2.", and those of the convolution "conv_module.".
struct ConformerNames {
  std::string blocks;
  std::string expand, contract;
  std::string attention_norm, query, key, value, attention_out;
  std::string gate, depthwise, depthwise_norm, pointwise;
  /// The whole name of the rotation's frequencies, if checkpoints hold them.
  std::string speeds;
};

/// The Conformer (Gulati and others, 2020), with rotary positions (Su and others, 2021).
struct ConformerConfig {
  int64_t width = 0;
  int64_t heads = 0;
  int64_t inner_width = 0;
  int blocks = 0;
  int64_t taps = 0;
  double rotary_base = 0;
  double epsilon = 0;
  /// As in transformers' wav2vec2 Conformer: the depthwise convolution has a batch norm in place of
  /// a layer norm, and what turns is the input of the queries and keys.
  bool as_in_wav2vec2 = false;
  bool swish = false;
  ConformerNames names;
};

/// Reads the keys that the families share, for a model of this width and depth.
ConformerConfig read_conformer_config(const ConfigReader& config, int64_t width, int64_t blocks);

/// With the shapes, the blocks and the positions filled in.
Architecture conformer_architecture(const ConformerConfig& config, Framing frames);

}  // namespace mgc
