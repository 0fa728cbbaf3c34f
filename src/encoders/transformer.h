#pragma once

#include <optional>

#include "encoders/native.h"

namespace mgc {

/// WavLM's table of biases by distance.
struct Buckets {
  int64_t count = 0;
  int64_t max_distance = 0;
};

struct TransformerConfig {
  int64_t width = 0;
  int64_t heads = 0;
  int64_t inner_width = 0;
  int blocks = 0;
  double epsilon = 0;
  /// Whether a block normalises before attention and feed-forward, or after them.
  bool pre_norm = false;
  bool qkv_bias = true;
  bool key_bias = true;
  std::optional<Buckets> buckets;
};

/// The keys that all families share. Their defaults are those of transformers' base models.
TransformerConfig read_transformer_config(const ConfigReader& config, double default_epsilon);

/// What a family calls the parts of block N, after `blocks` + "N.".
struct BlockNames {
  std::string blocks;
  std::string query, key, value, attention_out, attention_norm;
  std::string expand, contract, feed_forward_norm;
};

/// With the shapes, the blocks and the positions filled in. All layers have one shape.
Architecture transformer_architecture(const TransformerConfig& config,
                                      BlockNames (*names)(const Weights&), const LayerShape& shape);

}  // namespace mgc
