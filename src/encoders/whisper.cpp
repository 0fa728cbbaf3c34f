// Whisper's encoder (Radford and others, 2022), and Qwen2-Audio's tower, which started as one.

#include <ATen/ATen.h>

#include "encoders/families.h"
#include "encoders/transformer.h"
#include "mgc/core/parallel.h"
#include "mgc/dsp/mel_spectrogram.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

constexpr double epsilon = 1e-5;

struct Input {
  dsp::SpectrogramFormat mel;
  /// Of layer 0, in a whole window. Each stands for two frames of the spectrogram.
  int64_t frames;

  [[nodiscard]] int64_t samples() const { return 2 * frames * mel.hop; }
  /// A frame counts if it starts before the padding does.
  [[nodiscard]] Framing heard() const { return {1, 2 * mel.hop}; }
};

FrontEnd load_front_end(const Weights& weights, const Input& input, int64_t width) {
  const auto convolution = [&](const std::string& name, int64_t inputs, int64_t stride) {
    return nn::Conv1d(weights.get(name + ".weight", {width, inputs, 3}),
                      weights.get(name + ".bias", {width}), stride,
                      weights.allow(nn::Arithmetic::int16));
  };
  return [input, gelu = weights.gelu(), first = convolution("conv1", input.mel.mels, 1),
          second = convolution("conv2", width, 2),
          positions = weights.get("embed_positions.weight", {input.frames, width}),
          mel = dsp::MelSpectrogram(input.mel, dsp::MelSpectrogram::Edges::mirrored, at::kFloat)](
             at::TensorList windows, Sequences& sequences) {
    std::vector<at::Tensor> decibels = windows.vec();
    parallel_for(std::ssize(windows), [&](size_t at) {
      const at::Tensor padded =
          at::constant_pad_nd(windows[at], {0, input.samples() - windows[at].size(0)});
      decibels[at] = dsp::top_decibels_of(mel(padded).slice(0, 0, -1)).div_(40).add_(1);
    });
    at::Tensor x = nn::to_device(at::stack(decibels), positions.device());
    // The windows lie end to end, each with its padding, and the frames at the seams are dropped.
    for (const auto& [layer, stride] : {std::pair{&first, 1}, {&second, 2}}) {
      x = (*layer)(at::constant_pad_nd(x, {0, 0, 1, 1}).flatten(0, 1), gelu)
              .unfold(0, x.size(1) / stride, (x.size(1) + 2) / stride)
              .mT();
    }
    sequences.lengths.assign(windows.size(), input.frames);
    return (x + positions).flatten(0, 1);
  };
}

BlockNames whisper_block_names(const Weights& /*weights*/) {
  return {.blocks = "layers.",
          .query = "self_attn.q_proj",
          .key = "self_attn.k_proj",
          .value = "self_attn.v_proj",
          .attention_out = "self_attn.out_proj",
          .attention_norm = "self_attn_layer_norm",
          .expand = "fc1",
          .contract = "fc2",
          .feed_forward_norm = "final_layer_norm"};
}

// Where a config is silent, its class in transformers has these sizes.
Architecture read_encoder(const ConfigReader& config, const ConfigReader& preprocessor,
                          TransformerConfig transformer, int64_t mel_bins) {
  transformer.width = config.count("d_model", transformer.width);
  transformer.heads =
      config.divisor("encoder_attention_heads", transformer.heads, transformer.width);
  transformer.inner_width = config.count("encoder_ffn_dim", transformer.inner_width);
  transformer.blocks = static_cast<int>(config.count("encoder_layers", transformer.blocks, 256));
  transformer.epsilon = epsilon;
  transformer.pre_norm = true;
  transformer.key_bias = false;
  config.require("activation_function", "gelu");
  config.require("quantization_config", nullptr);
  const Input input{{.rate = 16'000,
                     .fft = 2 * (preprocessor.count("n_fft", 400, 16'384, 2) / 2),
                     .hop = preprocessor.count("hop_length", 160, 16'384),
                     .mels = config.count("num_mel_bins", mel_bins, 1024)},
                    config.count("max_source_positions", 1500, 30'000, 32)};
  preprocessor.require("sampling_rate", input.mel.rate);
  preprocessor.require("n_fft", input.mel.fft);
  preprocessor.require("feature_size", input.mel.mels);
  preprocessor.require("chunk_length", static_cast<double>(input.samples()) / input.mel.rate);
  preprocessor.require("dither", 0);
  preprocessor.require("padding_value", 0);
  preprocessor.require("padding_side", "right");
  Architecture whisper = transformer_architecture(transformer, whisper_block_names,
                                                  {transformer.width, input.heard(), input.frames});
  whisper.input = {.sample_rate = input.mel.rate,
                   .framing = {std::max(input.mel.fft, 2 * input.mel.hop + 1), 2 * input.mel.hop},
                   .window = input.samples()};
  whisper.anchor = "conv1.weight";
  whisper.front_end = [=](const Weights& weights) {
    return load_front_end(weights, input, transformer.width);
  };
  whisper.output = final_norm("layer_norm", transformer.width, epsilon);
  return whisper;
}

}  // namespace

Architecture whisper_architecture(const ConfigReader& config, const ConfigReader& preprocessor) {
  return read_encoder(config, preprocessor, {384, 6, 1536, 4}, 80);
}

// Its attention is masked from the padding, so those frames are dropped before the first block. Its
// output has half the rate.
Architecture qwen2_audio_architecture(const ConfigReader& config,
                                      const ConfigReader& preprocessor) {
  config.require("quantization_config", nullptr);
  Architecture tower =
      read_encoder(config.has("audio_config") ? config.section("audio_config") : config,
                   preprocessor, {1280, 20, 5120, 32}, 128);
  const Framing heard = tower.shapes[0].framing.value();
  for (LayerShape& shape : tower.shapes) shape.tokens = 0;
  tower.shapes.back().framing = {heard.hop + 1, 2 * heard.hop};
  tower.front_end = [heard, whisper = tower.front_end](const Weights& weights) -> FrontEnd {
    return [heard, whole = whisper(weights)](at::TensorList windows, Sequences& sequences) {
      const at::Tensor rows = whole(windows, sequences);
      const at::Tensor* window = windows.begin();
      return sequences.for_each(rows, [&](const at::Tensor& own) {
        return own.narrow(0, 0, heard.frames((window++)->size(0)));
      });
    };
  };
  tower.output = [whisper = tower.output](const Weights& weights) -> Block {
    return [norm = whisper(weights)](const at::Tensor& rows, Sequences& sequences) {
      const auto pool = [](const at::Tensor& x) { return x.unfold(0, 2, 2).mean(2); };
      return norm(sequences.for_each(rows, pool), sequences);
    };
  };
  return tower;
}

}  // namespace mgc
