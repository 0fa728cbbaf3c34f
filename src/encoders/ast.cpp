// The Audio Spectrogram Transformer (Gong, Chung and Glass, 2021), and MAEST (Alonso-Jiménez, Serra
// and Bogdanov, 2023), which differs only in its spectrogram.

#include <ATen/ATen.h>

#include "encoders/families.h"
#include "encoders/transformer.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

FrontEnd load_ast_embedding(const Weights& weights, const Spectrogram& input, int64_t width) {
  const int64_t size = input.patch_size;
  const std::string projection = "embeddings.patch_embeddings.projection.";
  const at::Tensor kernel = weights.get(projection + "weight", {width, 1, size, size});
  const at::Tensor positions =
      weights.get("embeddings.position_embeddings", {1, input.tokens(), width})[0];
  const at::Tensor special =
      at::cat({weights.get("embeddings.cls_token", {1, 1, width})[0],
               weights.get("embeddings.distillation_token", {1, 1, width})[0]});
  return [input, size,
          project = nn::Linear(kernel.flatten(1), weights.get(projection + "bias", {width}),
                               weights.allow(nn::Arithmetic::int16)),
          special_tokens = special + positions.slice(0, 0, input.special_tokens),
          patch_positions = positions.slice(0, input.special_tokens)](at::TensorList spectrograms,
                                                                      Sequences& sequences) {
    const int64_t count = std::ssize(spectrograms);
    const at::Tensor patches = nn::to_device(at::stack(spectrograms), special_tokens.device())
                                   .mT()
                                   .unfold(1, size, input.frequency_stride)
                                   .unfold(2, size, input.time_stride);
    const at::Tensor rows = project(patches.reshape({-1, size * size}).contiguous(),
                                    nn::Activation::none, patch_positions.repeat({count, 1}));
    sequences.lengths.assign(count, input.tokens());
    return at::cat({special_tokens.expand({count, -1, -1}), rows.unflatten(0, {count, -1})}, 1)
        .flatten(0, 1);
  };
}

// transformers 5 renamed the parts.
BlockNames ast_block_names(const Weights& weights) {
  const bool older = !weights.has("layers.0.layernorm_before.weight");
  return {.blocks = older ? "encoder.layer." : "layers.",
          .query = older ? "attention.attention.query" : "attention.q_proj",
          .key = older ? "attention.attention.key" : "attention.k_proj",
          .value = older ? "attention.attention.value" : "attention.v_proj",
          .attention_out = older ? "attention.output.dense" : "attention.o_proj",
          .attention_norm = "layernorm_before",
          .expand = older ? "intermediate.dense" : "mlp.fc1",
          .contract = older ? "output.dense" : "mlp.fc2",
          .feed_forward_norm = "layernorm_after"};
}

}  // namespace

Architecture ast_architecture(const ConfigReader& config, const ConfigReader& preprocessor) {
  TransformerConfig transformer = read_transformer_config(config, 1e-12);
  transformer.pre_norm = true;
  transformer.qkv_bias = config.get<bool>("qkv_bias", true);
  const bool is_maest =
      preprocessor.get<std::string>("feature_extractor_type", "") == "MAESTFeatureExtractor";
  for (const auto& [key, fallback] :
       {std::pair{"num_mel_bins", 128}, std::pair{"max_length", 1024}}) {
    if (config.count(key, fallback) != preprocessor.count(key, fallback)) {
      throw InputError("{} and {} disagree on {}.", config.source(), preprocessor.source(), key);
    }
  }
  Json facts{{"input", "fbank"},
             {"sample_rate", preprocessor.count("sampling_rate", 16'000, 192'000)},
             {"normalize", preprocessor.get<bool>("do_normalize", true)},
             {"mean", preprocessor.get<double>("mean", is_maest ? 2.06755686098554 : -4.2677393)},
             {"std", preprocessor.get<double>("std", is_maest ? 1.268292820667291 : 4.5689974)},
             {"mel_bins", config.count("num_mel_bins", 128)},
             {"window_frames", config.count("max_length", 1024)},
             {"patch_size", config.count("patch_size", 16)},
             {"time_stride", config.count("time_stride", 10)},
             {"frequency_stride", config.count("frequency_stride", 10)},
             {"special_tokens", 2}};
  if (is_maest) {
    preprocessor.require("log_compression", "logC");
    facts.update({{"input", "mel"},
                  {"frame_length", preprocessor.count("n_fft", 512)},
                  {"frame_hop", preprocessor.count("hop_length", 256)}});
  }
  const InputFormat input = read_input_format(facts, config.source());
  const Spectrogram spectrogram = input.spectrogram.value();
  Architecture ast = transformer_architecture(transformer, ast_block_names,
                                              {transformer.width, {}, spectrogram.tokens()});
  ast.input = input;
  ast.anchor = "embeddings.patch_embeddings.projection.weight";
  ast.front_end = [=](const Weights& weights) {
    return load_ast_embedding(weights, spectrogram, transformer.width);
  };
  ast.output = final_norm("layernorm", transformer.width, transformer.epsilon);
  return ast;
}

}  // namespace mgc
