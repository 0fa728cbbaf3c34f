#pragma once

#include <optional>

#include "encoders/config_reader.h"
#include "encoders/weights.h"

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

/// WavLM's bias for each head and distance. Its first block holds the table, and all blocks use it.
class DistanceBias {
 public:
  DistanceBias(const Weights& weights, const BlockNames& names, int64_t heads, Buckets buckets);

  /// [heads, 2 × time - 1]
  [[nodiscard]] at::Tensor for_length(int64_t time) const;

 private:
  Buckets buckets_;
  at::Tensor table_;  // [buckets, heads]
};

/// What a block must know of its rows: those of several windows, one after another.
struct Sequences {
  std::vector<int64_t> lengths;
  /// DistanceBias's for the longest, or undefined.
  at::Tensor by_distance;
};

class TransformerBlock {
 public:
  /// `index` counts from 0, as checkpoints do.
  TransformerBlock(const Weights& weights, const BlockNames& names, const TransformerConfig& config,
                   int index);

  /// [rows, width] to the same.
  at::Tensor operator()(const at::Tensor& x, const Sequences& sequences) const;

 private:
  [[nodiscard]] at::Tensor attend(const at::Tensor& x, const Sequences& sequences,
                                  const at::Tensor& residual) const;
  [[nodiscard]] at::Tensor feed_forward(const at::Tensor& x, const at::Tensor& residual) const;

  int64_t heads_;
  bool pre_norm_;
  nn::Arithmetic attention_arithmetic_;
  nn::Activation gelu_;
  nn::Linear qkv_, attention_out_, expand_, contract_, gate_;
  nn::LayerNorm attention_norm_, feed_forward_norm_;
  at::Tensor gate_scale_;  // [heads]
};

}  // namespace mgc
