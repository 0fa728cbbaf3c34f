#include "encoders/transformer.h"

#include <ATen/ATen.h>

#include <cmath>

#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

// WavLM's bias for each head and distance: [heads, 2 × time - 1].
//
// Half of the buckets look back and half ahead. In each half, near distances have a bucket of their
// own and far ones share on a log scale. The steps are float32 like the reference's, because a
// distance on the edge of a bucket must round the same way.
at::Tensor bias_by_distance(const at::Tensor& table, Buckets buckets, int64_t time) {
  const int64_t half = buckets.count / 2;
  const int64_t near = half / 2;
  const at::Tensor offset = at::arange(1 - time, time, at::kLong);
  const at::Tensor distance = offset.abs();
  const double log_range =
      std::log(static_cast<double>(buckets.max_distance) / static_cast<double>(near));
  const at::Tensor scaled =
      at::log(distance.clamp_min(1).to(at::kFloat) / near) / log_range * (half - near);
  const at::Tensor far = (scaled + near).to(at::kLong).clamp_max(half - 1);
  const at::Tensor bucket =
      at::where(distance < near, distance, far) + (offset > 0).to(at::kLong) * half;
  return table.index_select(0, nn::to_device(bucket, table.device())).t().contiguous();
}

class TransformerBlock {
 public:
  TransformerBlock(const Weights& weights, const BlockNames& names, const TransformerConfig& config,
                   int index);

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

TransformerBlock::TransformerBlock(const Weights& weights, const BlockNames& names,
                                   const TransformerConfig& config, int index)
    : heads_(config.heads),
      pre_norm_(config.pre_norm),
      attention_arithmetic_(weights.allow(nn::Arithmetic::int16)),
      gelu_(weights.gelu()) {
  const std::string block = fmt::format("{}{}.", names.blocks, index);
  const int64_t width = config.width;
  // After a sublayer, a norm's result is the residual stream too.
  const nn::Arithmetic normed = pre_norm_ ? nn::Arithmetic::int8 : nn::Arithmetic::float32;
  const std::vector qkv{block + names.query, block + names.key, block + names.value};
  const std::vector unbiased =
      !config.qkv_bias ? qkv : std::vector(config.key_bias ? 0 : 1, qkv[1]);
  // The softmax magnifies the rounding of queries and keys, too much for int7.
  qkv_ = weights.side_by_side(qkv, width, nn::Arithmetic::int8, unbiased);
  attention_out_ = weights.linear(block + names.attention_out, width, width, nn::Arithmetic::int7);
  attention_norm_ = weights.norm(block + names.attention_norm, width, config.epsilon, normed);
  expand_ = weights.linear(block + names.expand, width, config.inner_width, nn::Arithmetic::int7);
  contract_ =
      weights.linear(block + names.contract, config.inner_width, width, nn::Arithmetic::int7);
  feed_forward_norm_ = weights.norm(block + names.feed_forward_norm, width, config.epsilon, normed);
  if (config.buckets) {
    // The gate's eight outputs are only ever used as two sums of four.
    const std::string gate = block + "attention.gru_rel_pos_";
    gate_ =
        nn::Linear(weights.get(gate + "linear.weight", {8, width / heads_}).view({2, 4, -1}).sum(1),
                   weights.get(gate + "linear.bias", {8}).view({2, 4}).sum(1));
    gate_scale_ = weights.get(gate + "const", {1, heads_, 1, 1}).flatten();
  }
}

at::Tensor TransformerBlock::attend(const at::Tensor& x, const Sequences& sequences,
                                    const at::Tensor& residual) const {
  nn::RelativeBias bias{sequences.positions, {}};
  if (bias.by_distance.defined()) {
    const int64_t time = x.size(0);
    const at::Tensor gates =
        gate_(x.reshape({time * heads_, -1})).to(at::kFloat).sigmoid().view({time, heads_, 2});
    bias.gate = gates.select(2, 0) * (gates.select(2, 1) * gate_scale_ - 1) + 2;
  }
  return attention_out_(
      nn::attention(qkv_(x), heads_, bias, attention_arithmetic_, sequences.lengths),
      nn::Activation::none, residual);
}

at::Tensor TransformerBlock::feed_forward(const at::Tensor& x, const at::Tensor& residual) const {
  return contract_(expand_(x, gelu_), nn::Activation::none, residual);
}

at::Tensor TransformerBlock::operator()(const at::Tensor& x, const Sequences& sequences) const {
  if (pre_norm_) {
    const at::Tensor attended = attend(attention_norm_(x), sequences, x);
    return feed_forward(feed_forward_norm_(attended), attended);
  }
  const at::Tensor attended = attention_norm_(attend(x, sequences, x));
  return feed_forward_norm_(feed_forward(attended, attended));
}

}  // namespace

TransformerConfig read_transformer_config(const ConfigReader& config, double default_epsilon) {
  TransformerConfig transformer;
  transformer.width = config.count("hidden_size", 768);
  transformer.heads = config.divisor("num_attention_heads", 12, transformer.width);
  transformer.inner_width = config.count("intermediate_size", 3072);
  transformer.blocks = static_cast<int>(config.count("num_hidden_layers", 12, 256));
  transformer.epsilon = config.get<double>("layer_norm_eps", default_epsilon);
  config.require("hidden_act", "gelu");
  config.require("head_dim", transformer.width / transformer.heads);
  config.require("pruned_heads", Json::object());
  config.require("quantization_config", nullptr);
  return transformer;
}

Architecture transformer_architecture(const TransformerConfig& config,
                                      BlockNames (*names)(const Weights&),
                                      const LayerShape& shape) {
  Architecture architecture{.shapes = std::vector(config.blocks + 2, shape)};
  architecture.block = [=](const Weights& weights, int index) -> Block {
    return TransformerBlock(weights, names(weights), config, index);
  };
  if (!config.buckets) return architecture;
  // The first block holds the table, and all blocks use it.
  architecture.positions = [=, buckets = *config.buckets](const Weights& weights) -> Positions {
    const std::string name = names(weights).blocks + "0.attention.rel_attn_embed.weight";
    return
        [buckets, table = weights.get(name, {buckets.count, config.heads})](const auto& lengths) {
          return bias_by_distance(table, buckets, std::ranges::max(lengths));
        };
  };
  return architecture;
}

}  // namespace mgc
