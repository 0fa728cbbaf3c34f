// MuQ (Zhu and others, 2025): two residual convolutions over a mel spectrogram, and a Conformer.

#include <ATen/ATen.h>

#include "encoders/conformer.h"
#include "encoders/families.h"
#include "mgc/dsp/mel_spectrogram.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

constexpr dsp::SpectrogramFormat spectrogram{
    .rate = 24'000, .fft = 2048, .hop = 240, .mels = 128, .htk = true};
constexpr int64_t subsampling = 4;

/// It halves the time and the bands.
class ResidualModule {
 public:
  ResidualModule(const Weights& weights, const std::string& name, int64_t inputs, int64_t outputs) {
    const auto load = [&](int number, int64_t from, int64_t stride) {
      const std::string convolution = fmt::format("{}conv{}.", name, number);
      const auto [scale, shift] = weights.batch_norm(fmt::format("{}bn{}", name, number), outputs);
      // Its images have the bands first, and mgc's the time.
      const at::Tensor weight = weights.get(convolution + "weight", {outputs, from, 3, 3});
      return nn::Conv2d(weight.transpose(2, 3) * scale.view({-1, 1, 1, 1}),
                        weights.get(convolution + "bias", {outputs}) * scale + shift, stride,
                        weights.allow(from > 1 ? nn::Arithmetic::int8 : nn::Arithmetic::float32));
    };
    layers_ = {load(1, inputs, 2), load(2, outputs, 1), load(3, inputs, 2)};
  }

  at::Tensor operator()(const at::Tensor& x) const {
    return layers_[1](layers_[0](x, {}, /*relu=*/true), layers_[2](x), /*relu=*/true);
  }

 private:
  std::vector<nn::Conv2d> layers_;
};

Step load_front_end(const Weights& weights, int64_t channels, int64_t width, double mean,
                    double deviation) {
  constexpr int64_t bands = spectrogram.mels / subsampling;
  const at::Tensor by_channel = weights.get("conv.linear.weight", {width, channels * bands});
  return
      [=, device = weights.device(), first = ResidualModule(weights, "conv.conv.0.", 1, channels),
       second = ResidualModule(weights, "conv.conv.1.", channels, channels),
       project = nn::Linear(by_channel.view({width, channels, bands}).transpose(1, 2).flatten(1),
                            weights.get("conv.linear.bias", {width}),
                            weights.allow(nn::Arithmetic::int8)),
       mel = dsp::MelSpectrogram(spectrogram, dsp::MelSpectrogram::Edges::mirrored, at::kFloat)](
          const at::Tensor& samples) {
        const at::Tensor image = nn::to_device(
            dsp::decibels_of(mel(samples).slice(0, 0, -1)).sub_(mean).div_(deviation).unsqueeze(2),
            device);
        // Pieces bound the memory. A frame sees less than this margin to either side.
        constexpr int64_t piece = 192;
        constexpr int64_t margin = 3;
        std::vector<at::Tensor> frames;
        for (int64_t begin = 0; begin * subsampling < image.size(0); begin += piece) {
          const int64_t from = std::max<int64_t>(begin - margin, 0);
          const at::Tensor seen =
              image.slice(0, from * subsampling, (begin + piece + margin) * subsampling);
          const at::Tensor x = second(first(seen)).slice(0, begin - from, begin - from + piece);
          frames.push_back(project(x.flatten(1)).to(at::kFloat));
        }
        return at::cat(frames);
      };
}

}  // namespace

Architecture muq_architecture(const ConfigReader& config, const ConfigReader& /*preprocessor*/) {
  config.require("label_rate", 25);
  config.require("hop_length", spectrogram.hop);
  config.require("n_mels", spectrogram.mels);
  config.require("features", Json::array({"melspec_2048"}));
  const ConfigReader inner = config.section("w2v2_config");
  inner.require("position_embeddings_type", "rotary");
  const bool swish = inner.get<std::string>("hidden_act", "gelu") == "swish";
  if (!swish) inner.require("hidden_act", "gelu");
  ConformerConfig conformer = read_conformer_config(inner, config.count("encoder_dim", 1024),
                                                    config.count("encoder_depth", 12, 256));
  const double final_epsilon = std::exchange(conformer.epsilon, 1e-5);
  conformer.as_in_wav2vec2 = true;
  conformer.swish = swish;
  conformer.names = {.blocks = "conformer.layers.",
                     .expand = "intermediate_dense",
                     .contract = "output_dense",
                     .attention_norm = "self_attn_layer_norm",
                     .query = "self_attn.linear_q",
                     .key = "self_attn.linear_k",
                     .value = "self_attn.linear_v",
                     .attention_out = "self_attn.linear_out",
                     .gate = "pointwise_conv1",
                     .depthwise = "depthwise_conv",
                     .depthwise_norm = "batch_norm",
                     .pointwise = "pointwise_conv2",
                     .speeds = "conformer.embed_positions.inv_freq"};
  constexpr int64_t hop = subsampling * spectrogram.hop;
  Architecture muq = conformer_architecture(conformer, {spectrogram.hop, hop});
  muq.input = {.sample_rate = spectrogram.rate,
               .framing = {hop, hop},
               .least_samples = spectrogram.fft / 2 + 1};
  muq.anchor = "conv.linear.weight";
  const ConfigReader statistics = config.section("stat");
  muq.front_end = [width = conformer.width, channels = config.count("conv_dim", 512),
                   mean = statistics.get<double>("melspec_2048_mean"),
                   deviation = statistics.get<double>("melspec_2048_std")](const Weights& weights) {
    return for_each_window(load_front_end(weights, channels, width, mean, deviation));
  };
  muq.output = final_norm("conformer.layer_norm", conformer.width, final_epsilon);
  return muq;
}

}  // namespace mgc
