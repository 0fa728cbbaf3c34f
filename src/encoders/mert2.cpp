// MERT-v2: three stages of ConvNeXt V2 (Woo and others, 2023) over a mel spectrogram, and a
// Conformer.

#include <ATen/ATen.h>

#include "encoders/conformer.h"
#include "encoders/families.h"
#include "mgc/dsp/mel_spectrogram.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

struct Subsampling {
  dsp::SpectrogramFormat mel;
  std::vector<int64_t> widths;
  std::vector<int64_t> depths;
  double epsilon;
};

Step load_halving(const Weights& weights, const std::string& name, int64_t inputs, int64_t outputs,
                  double epsilon) {
  return [norm = weights.norm(name + "0", inputs, epsilon),
          convolve = nn::Conv1d(weights.get(name + "2.weight", {outputs, inputs, 2}),
                                weights.get(name + "2.bias", {outputs}), 2,
                                weights.allow(nn::Arithmetic::int16))](const at::Tensor& x) {
    return convolve(norm(x), nn::Activation::none).to(at::kFloat);
  };
}

Step load_convnext(const Weights& weights, const std::string& name, int64_t width, double epsilon) {
  const std::string pointwise = name + "pointwise_block.";
  return [filters = weights.get(name + "depthwise_block.1.weight", {width, 1, 7}),
          bias = weights.get(name + "depthwise_block.1.bias", {width}),
          norm = weights.norm(pointwise + "0", width, epsilon, nn::Arithmetic::int8),
          expand = weights.linear(pointwise + "1", width, 4 * width, nn::Arithmetic::int8),
          gain = weights.get(pointwise + "3.weight", {1, 1, 4 * width}).flatten(),
          shift = weights.get(pointwise + "3.bias", {1, 1, 4 * width}).flatten(),
          contract = weights.linear(pointwise + "4", 4 * width, width, nn::Arithmetic::int8),
          gelu = weights.gelu()](const at::Tensor& x) {
    at::Tensor wide = expand(norm(nn::depthwise_convolve(x, filters, bias)), gelu);
    // The global response norm: each channel's size over the window, against that of the others.
    at::Tensor size = at::zeros_like(gain);
    for (const at::Tensor& rows : wide.split(x.is_cpu() ? 32 : wide.size(0)))
      size += rows.to(at::kFloat).square().sum(0);
    size.sqrt_();
    at::addcmul_out(wide, shift, wide, 1 + gain * size / (size.mean() + 1e-6));
    return contract(wide, nn::Activation::none, x);
  };
}

Step load_front_end(const Weights& weights, const Subsampling& config) {
  std::vector<Step> steps;
  for (size_t stage = 0; stage < config.widths.size(); ++stage) {
    const std::string name = fmt::format("subsampling_module.{}.", stage);
    const int64_t width = config.widths[stage];
    if (stage > 0) {
      steps.push_back(load_halving(weights, name + "resampling_layer.", config.widths[stage - 1],
                                   width, config.epsilon));
    }
    for (int index = 0; index < config.depths[stage]; ++index) {
      steps.push_back(load_convnext(weights, fmt::format("{}convnext_layers.{}.", name, index),
                                    width, config.epsilon));
    }
  }
  return [subsample = in_turn(steps),
          mean = weights.get("feature_extractor.mel_mean", {config.mel.mels}),
          deviation = weights.get("feature_extractor.mel_std", {config.mel.mels}).clamp_min(1e-5),
          mel = dsp::MelSpectrogram(config.mel, dsp::MelSpectrogram::Edges::mirrored, at::kFloat)](
             const at::Tensor& samples) {
    const at::Tensor decibels = dsp::decibels_of(mel(samples).slice(0, 0, -1));
    return subsample((nn::to_device(decibels, mean.device()) - mean) / deviation);
  };
}

}  // namespace

Architecture mert2_architecture(const ConfigReader& config, const ConfigReader& /*preprocessor*/) {
  ConformerConfig conformer = read_conformer_config(config, config.count("hidden_size", 1024),
                                                    config.count("num_hidden_layers", 24, 256));
  conformer.names = {.blocks = "layers.",
                     .expand = "w_1",
                     .contract = "w_2",
                     .attention_norm = "attn_layer_norm",
                     .query = "attn.query_proj",
                     .key = "attn.key_proj",
                     .value = "attn.value_proj",
                     .attention_out = "attn.out_proj",
                     .gate = "conv_block.1",
                     .depthwise = "conv_block.3",
                     .depthwise_norm = "conv_block.4.1",
                     .pointwise = "conv_block.6"};
  const dsp::SpectrogramFormat mel{
      .rate = static_cast<int>(config.count("sampling_rate", 24'000, 192'000, 4000)),
      .fft = 2 * (config.count("n_fft", 2048, 16'384, 2) / 2),
      .hop = config.count("hop_length", 240, 16'384),
      .mels = config.count("num_mel_bins", 128, 1024),
      .htk = true};
  config.require("n_fft", mel.fft);
  config.require("win_length", mel.fft);
  const Subsampling subsampling{
      mel,
      config.counts("subsampling_channels",
                    {static_cast<double>(mel.mels), 512, static_cast<double>(conformer.width)},
                    65'536),
      config.counts("subsampling_depths", {3, 4, 5}, 256),
      config.get<double>("subsampling_layer_norm_eps", 1e-6)};
  if (subsampling.widths.size() != 3 || subsampling.depths.size() != 3 ||
      subsampling.widths[0] != mel.mels || subsampling.widths[2] != conformer.width) {
    throw InputError(
        "{} needs three subsampling_depths, and three subsampling_channels from num_mel_bins to "
        "hidden_size.",
        config.source());
  }
  const Framing frames{4 * mel.hop, 4 * mel.hop};
  Architecture mert = conformer_architecture(conformer, frames);
  mert.input = {.sample_rate = mel.rate, .framing = frames, .least_samples = mel.fft / 2 + 1};
  mert.anchor = "layers.0.attn.query_proj.weight";
  mert.front_end = [=](const Weights& weights) {
    return for_each_window(load_front_end(weights, subsampling));
  };
  return mert;
}

}  // namespace mgc
