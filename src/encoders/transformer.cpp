#include "encoders/transformer.h"

#include <ATen/ATen.h>

#include <cmath>

#include "mgc/nn/tensors.h"

namespace mgc {

TransformerConfig read_transformer_config(const ConfigReader& config, double default_epsilon) {
  TransformerConfig transformer;
  transformer.width = config.count("hidden_size", 768);
  transformer.heads = config.count("num_attention_heads", 12);
  transformer.inner_width = config.count("intermediate_size", 3072);
  transformer.blocks = static_cast<int>(config.count("num_hidden_layers", 12, 256));
  transformer.epsilon = config.get<double>("layer_norm_eps", default_epsilon);
  if (transformer.width % transformer.heads != 0) {
    throw InputError("{} has a hidden_size that num_attention_heads does not divide.",
                     config.source());
  }
  config.require("hidden_act", "gelu");
  config.require("head_dim", transformer.width / transformer.heads);
  config.require("pruned_heads", Json::object());
  config.require("quantization_config", nullptr);
  return transformer;
}

DistanceBias::DistanceBias(const Weights& weights, const BlockNames& names, int64_t heads,
                           Buckets buckets)
    : buckets_(buckets),
      table_(weights.get(names.blocks + "0.attention.rel_attn_embed.weight",
                         {buckets.count, heads})) {}

// Half of the buckets look back and half ahead. In each half, near distances have a bucket of their
// own and far ones share on a log scale. The steps are float32 like the reference's, because a
// distance on the edge of a bucket must round the same way.
at::Tensor DistanceBias::for_length(int64_t time) const {
  const int64_t half = buckets_.count / 2;
  const int64_t near = half / 2;
  const at::Tensor offset = at::arange(1 - time, time, at::kLong);
  const at::Tensor distance = offset.abs();
  const double log_range =
      std::log(static_cast<double>(buckets_.max_distance) / static_cast<double>(near));
  const at::Tensor scaled =
      at::log(distance.clamp_min(1).to(at::kFloat) / near) / log_range * (half - near);
  const at::Tensor far = (scaled + near).to(at::kLong).clamp_max(half - 1);
  const at::Tensor bucket =
      at::where(distance < near, distance, far) + (offset > 0).to(at::kLong) * half;
  return table_.index_select(0, nn::to_device(bucket, table_.device())).t().contiguous();
}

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
  const auto joined = [&](const std::string& suffix, const Shape& shape) {
    return at::cat({weights.get(block + names.query + suffix, shape),
                    weights.get(block + names.key + suffix, shape),
                    weights.get(block + names.value + suffix, shape)});
  };
  qkv_ = nn::Linear(joined(".weight", {width, width}),
                    config.qkv_bias ? joined(".bias", {width}) : at::Tensor(),
                    weights.allow(nn::Arithmetic::int8));
  attention_out_ = weights.linear(block + names.attention_out, width, width, nn::Arithmetic::int8);
  attention_norm_ = weights.norm(block + names.attention_norm, width, config.epsilon, normed);
  expand_ = weights.linear(block + names.expand, width, config.inner_width, nn::Arithmetic::int8);
  contract_ =
      weights.linear(block + names.contract, config.inner_width, width, nn::Arithmetic::int8);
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
  nn::RelativeBias bias{sequences.by_distance, {}};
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

}  // namespace mgc
