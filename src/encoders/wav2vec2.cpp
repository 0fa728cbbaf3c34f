// wav2vec2, HuBERT, WavLM and MERT: one build, whose variants config.json chooses.

#include <ATen/ATen.h>

#include "encoders/conv_front_end.h"
#include "encoders/families.h"
#include "encoders/transformer.h"

namespace mgc {
namespace {

struct EmbeddingConfig {
  ConvConfig convolutions;
  bool projection_norm;
  int64_t position_taps;
  int64_t position_groups;
};

// The weight is stored as a direction and, for each tap, a length, under one of two pairs of
// names; or plainly, if the weight norm was removed.
at::Tensor positional_weight(const Weights& weights, const std::string& name, const Shape& shape) {
  if (weights.has(name + "weight")) return weights.get(name + "weight", shape);
  const bool older = weights.has(name + "weight_g") || weights.has(name + "weight_v");
  const at::Tensor length = weights.get(
      name + (older ? "weight_g" : "parametrizations.weight.original0"), {1, 1, shape[2]});
  const at::Tensor direction =
      weights.get(name + (older ? "weight_v" : "parametrizations.weight.original1"), shape);
  return direction *
         (length / direction.square().sum(at::IntArrayRef{0, 1}, /*keepdim=*/true).sqrt());
}

FrontEnd load_embedding(const Weights& weights, const EmbeddingConfig& config,
                        const TransformerConfig& transformer) {
  const int64_t channels = config.convolutions.channels.back();
  const int64_t width = transformer.width;
  const auto norm_if = [&](bool present, const std::string& name, int64_t size) {
    return present ? std::optional(weights.norm(name, size, transformer.epsilon)) : std::nullopt;
  };
  const std::string position = "encoder.pos_conv_embed.conv.";
  const at::Tensor position_weight = positional_weight(
      weights, position, {width, width / config.position_groups, config.position_taps});
  return
      [front_end = ConvFrontEnd(weights, config.convolutions),
       projection_norm = norm_if(config.projection_norm, "feature_projection.layer_norm", channels),
       projection =
           weights.linear("feature_projection.projection", channels, width, nn::Arithmetic::int16),
       add_position = nn::PositionalConv(position_weight, weights.get(position + "bias", {width})),
       // Pre-norm models apply this norm after their last block instead.
       input_norm = norm_if(!transformer.pre_norm, "encoder.layer_norm", width)](
          at::TensorList windows, Sequences& sequences) {
        at::Tensor x = front_end(windows, sequences);
        x = add_position(projection(projection_norm ? (*projection_norm)(x) : x),
                         sequences.lengths);
        return input_norm ? (*input_norm)(x) : x;
      };
}

BlockNames block_names(const Weights& /*weights*/) {
  return {.blocks = "encoder.layers.",
          .query = "attention.q_proj",
          .key = "attention.k_proj",
          .value = "attention.v_proj",
          .attention_out = "attention.out_proj",
          .attention_norm = "layer_norm",
          .expand = "feed_forward.intermediate_dense",
          .contract = "feed_forward.output_dense",
          .feed_forward_norm = "final_layer_norm"};
}

}  // namespace

Architecture wav2vec2_architecture(const ConfigReader& config, const ConfigReader& preprocessor) {
  config.require("add_adapter", false);
  config.require("adapter_attn_dim", nullptr);
  config.require("conv_pos_batch_norm", false);
  // MERT's. Its attention_relax only shifts a row of scores, which the softmax undoes.
  config.require("feature_extractor_cqt", false);
  config.require("deepnorm", false);
  preprocessor.require("feature_size", 1);

  const auto type = config.get<std::string>("model_type");
  TransformerConfig transformer = read_transformer_config(config, 1e-5);
  transformer.pre_norm = config.get<bool>("do_stable_layer_norm", false);
  if (type == "wavlm") {
    const int64_t count = config.count("num_buckets", 320, 65'536, 4);
    transformer.buckets = {count,
                           config.count("max_bucket_distance", 800, 1'000'000, count / 4 + 1)};
  }
  // transformers reads feat_proj_layer_norm for HuBERT alone.
  const bool optional_norm = type == "hubert" || type == "mert_model";
  const EmbeddingConfig embedding{
      ConvConfig(config), !optional_norm || config.get<bool>("feat_proj_layer_norm", true),
      config.count("num_conv_pos_embeddings", 128),
      config.divisor("num_conv_pos_embedding_groups", 16, transformer.width)};
  const Framing framing = embedding.convolutions.framing();
  const Json input{{"sample_rate", preprocessor.count("sampling_rate", 16'000, 192'000)},
                   {"normalize", preprocessor.get<bool>("do_normalize", true)},
                   {"frame_length", framing.length},
                   {"frame_hop", framing.hop}};
  Architecture architecture =
      transformer_architecture(transformer, block_names, {transformer.width, framing});
  architecture.input = read_input_format(input, config.source());
  architecture.anchor = "feature_projection.projection.weight";
  architecture.front_end = [=](const Weights& weights) {
    return load_embedding(weights, embedding, transformer);
  };
  if (transformer.pre_norm)
    architecture.output = final_norm("encoder.layer_norm", transformer.width, transformer.epsilon);
  return architecture;
}

}  // namespace mgc
