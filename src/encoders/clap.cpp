// CLAP's audio tower (Wu and others, 2023). It is HTS-AT: a Swin Transformer (Liu and others, 2021)
// on a mel spectrogram that is folded into a square. Each of its stages is a block here.

#include <ATen/ATen.h>

#include "encoders/families.h"
#include "mgc/dsp/mel_spectrogram.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

const std::string encoder = "audio_model.audio_encoder.";
constexpr double plain_epsilon = 1e-5;

struct Tower {
  dsp::SpectrogramFormat mel;
  int64_t samples, image, patch, window, width, projection;
  std::vector<int64_t> depths, heads;
  double inner_ratio, epsilon;

  [[nodiscard]] int64_t stages() const { return std::ssize(depths); }
  /// Of the grid of tokens.
  [[nodiscard]] int64_t side(int64_t stage) const { return image / patch >> stage; }
};

/// The values of a grid, window by window: [windows, size × size].
at::Tensor by_window(const at::Tensor& grid, int64_t size) {
  return grid.unfold(0, size, size).unfold(1, size, size).reshape({-1, size * size});
}

Step load_front_end(const Weights& weights, const Tower& tower) {
  const std::string embed = encoder + "patch_embed.";
  const int64_t patch = tower.patch;
  return [tower, patch, bands = weights.batch_norm(encoder + "batch_norm", tower.mel.mels),
          project = nn::Linear(
              weights.get(embed + "proj.weight", {tower.width, 1, patch, patch}).flatten(1),
              weights.get(embed + "proj.bias", {tower.width})),
          norm = weights.norm(embed + "norm", tower.width, plain_epsilon),
          mel = dsp::MelSpectrogram(tower.mel, dsp::MelSpectrogram::Edges::mirrored, at::kDouble)](
             const at::Tensor& samples) {
    // A short window is played as often as it fits whole.
    const at::Tensor repeated = samples.repeat(tower.samples / samples.size(0));
    const at::Tensor filled = at::constant_pad_nd(repeated, {0, tower.samples - repeated.size(0)});
    const auto& [scale, shift] = bands;
    const at::Tensor x =
        nn::to_device(dsp::decibels_of(mel(filled)), scale.device()) * scale + shift;
    const int64_t folds = tower.image / x.size(1);
    const at::Tensor stretched = at::upsample_bicubic2d(
        x.view({1, 1, x.size(0), -1}), {folds * tower.image, x.size(1)}, /*align_corners=*/true);
    const at::Tensor square =
        stretched.view({folds, tower.image, -1}).transpose(1, 2).flatten(0, 1);
    return norm(project(by_window(square, patch).contiguous()));
  };
}

/// Attention within windows of the grid, of which every second layer's are shifted.
class SwinLayer {
 public:
  SwinLayer(const Weights& weights, const Tower& tower, int stage, int index)
      : gelu_(weights.gelu()) {
    const std::string name = fmt::format("{}layers.{}.blocks.{}.", encoder, stage, index);
    const std::string self = name + "attention.self.";
    const int64_t width = tower.width << stage;
    const auto inner_width = static_cast<int64_t>(tower.inner_ratio * static_cast<double>(width));
    attention_norm_ =
        weights.norm(name + "layernorm_before", width, tower.epsilon, nn::Arithmetic::int8);
    qkv_ = weights.side_by_side({self + "query", self + "key", self + "value"}, width,
                                nn::Arithmetic::int8);
    attention_out_ =
        weights.linear(name + "attention.output.dense", width, width, nn::Arithmetic::int7);
    feed_forward_norm_ =
        weights.norm(name + "layernorm_after", width, tower.epsilon, nn::Arithmetic::int8);
    expand_ = weights.linear(name + "intermediate.dense", width, inner_width, nn::Arithmetic::int7);
    contract_ = weights.linear(name + "output.dense", inner_width, width, nn::Arithmetic::int7);

    const int64_t side = tower.side(stage);
    const int64_t size = tower.window;
    const int64_t shift = index % 2 == 1 && side > size ? size / 2 : 0;
    const at::Tensor places = at::arange(side * side).view({side, side});
    order_ = by_window(places.roll({-shift, -shift}, {0, 1}), size).flatten().to(weights.device());
    by_row_ = order_.argsort();
    const auto apart = [](const at::Tensor& x) { return x.unsqueeze(-1) - x.unsqueeze(-2); };
    const at::Tensor within = at::arange(size * size);
    const at::Tensor offsets = (apart(within.floor_divide(size)) + size - 1) * (2 * size - 1) +
                               apart(within % size) + size - 1;
    bias_ = weights
                .get(self + "relative_position_bias_table",
                     {(2 * size - 1) * (2 * size - 1), tower.heads[stage]})
                .index({offsets})
                .permute({2, 0, 1})
                .unsqueeze(0)
                .contiguous();
    if (shift == 0) return;
    // Tokens that the shift has brought together from opposite edges ignore each other.
    const at::Tensor wrapped = (at::arange(side) >= side - shift).to(at::kLong);
    const at::Tensor strangers = apart(by_window(2 * wrapped.unsqueeze(1) + wrapped, size)) != 0;
    bias_ = bias_ - 100 * strangers.unsqueeze(1).to(bias_.options());
  }

  /// One image's tokens, row by row.
  at::Tensor operator()(const at::Tensor& tokens) const {
    const at::Tensor x = tokens.index_select(0, order_);
    const at::Tensor attended = attention_out_(
        nn::windowed_attention(qkv_(attention_norm_(x)), bias_), nn::Activation::none, x);
    const at::Tensor y =
        contract_(expand_(feed_forward_norm_(attended), gelu_), nn::Activation::none, attended);
    return y.index_select(0, by_row_);
  }

 private:
  nn::Activation gelu_;
  nn::LayerNorm attention_norm_, feed_forward_norm_;
  nn::Linear qkv_, attention_out_, expand_, contract_;
  at::Tensor order_, by_row_;
  at::Tensor bias_;  // [windows or 1, heads, tokens, tokens]
};

Block load_stage(const Weights& weights, const Tower& tower, int stage) {
  std::vector<Step> steps;
  for (int index = 0; index < tower.depths[stage]; ++index)
    steps.emplace_back(SwinLayer(weights, tower, stage, index));
  if (stage + 1 < tower.stages()) {  // four tokens merge into one of twice the width
    const std::string name = fmt::format("{}layers.{}.downsample.", encoder, stage);
    const int64_t width = tower.width << stage;
    steps.emplace_back(
        [width, half = tower.side(stage + 1),
         norm = weights.norm(name + "norm", 4 * width, plain_epsilon, nn::Arithmetic::int8),
         reduce = nn::Linear(weights.get(name + "reduction.weight", {2 * width, 4 * width}), {},
                             weights.allow(nn::Arithmetic::int8))](const at::Tensor& x) {
          const at::Tensor fours = x.view({half, 2, half, 2, width}).permute({0, 2, 3, 1, 4});
          return reduce(norm(fours.reshape({-1, 4 * width}))).to(at::kFloat);
        });
  }
  return [all = in_turn(steps)](const at::Tensor& rows, Sequences& images) {
    return images.for_each(rows, all);
  };
}

Block load_projection(const Weights& weights, const Tower& tower) {
  const int64_t width = tower.width << (tower.stages() - 1);
  constexpr nn::Arithmetic exact = nn::Arithmetic::float32;
  return [norm = weights.norm(encoder + "norm", width, plain_epsilon),
          first = weights.linear("audio_projection.linear1", width, tower.projection, exact),
          second = weights.linear("audio_projection.linear2", tower.projection, tower.projection,
                                  exact)](const at::Tensor& rows, Sequences& images) {
    const auto pool = [](const at::Tensor& x) { return x.mean(0, /*keepdim=*/true); };
    return second(first(images.for_each(norm(rows), pool)).relu());
  };
}

}  // namespace

Architecture clap_architecture(const ConfigReader& whole, const ConfigReader& preprocessor) {
  const ConfigReader config = whole.has("audio_config") ? whole.section("audio_config") : whole;
  const auto rate = static_cast<int>(preprocessor.count("sampling_rate", 48'000, 192'000, 4000));
  const Tower tower{.mel = {.rate = rate,
                            .fft = 2 * (preprocessor.count("fft_window_size", 1024, 16'384, 2) / 2),
                            .hop = preprocessor.count("hop_length", 480, 16'384),
                            .mels = config.count("num_mel_bins", 64, 1024),
                            .lowest_hertz = static_cast<double>(
                                preprocessor.count("frequency_min", 0, rate / 4, 0)),
                            .highest_hertz = static_cast<double>(preprocessor.count(
                                "frequency_max", 14'000, rate / 2, rate / 4 + 1))},
                    .samples = rate * preprocessor.count("max_length_s", 10, 600),
                    .image = config.count("spec_size", 256, 4096),
                    .patch = config.count("patch_size", 4, 64),
                    .window = config.count("window_size", 8, 32),
                    .width = config.count("patch_embeds_hidden_size", 96, 4096),
                    .projection = whole.count("projection_dim", 512),
                    .depths = config.counts("depths", {2, 2, 6, 2}, 256),
                    .heads = config.counts("num_attention_heads", {4, 8, 16, 32}, 1024),
                    .inner_ratio = config.get<double>("mlp_ratio", 4),
                    .epsilon = config.get<double>("layer_norm_eps", 1e-5)};
  config.require(Json{{"enable_fusion", false},
                      {"enable_patch_layer_norm", true},
                      {"flatten_patch_embeds", true},
                      {"hidden_act", "gelu"},
                      {"patch_embed_input_channels", 1},
                      {"patch_stride", {tower.patch, tower.patch}},
                      {"projection_hidden_act", "relu"},
                      {"qkv_bias", true}});
  whole.require("quantization_config", nullptr);
  preprocessor.require(Json{{"feature_size", tower.mel.mels},
                            {"fft_window_size", tower.mel.fft},
                            {"padding", "repeatpad"},
                            {"truncation", "rand_trunc"}});
  const int64_t last = tower.stages() - 1;
  bool fits = last >= 0 && last < 8 && tower.heads.size() == tower.depths.size() &&
              tower.image % tower.mel.mels == 0 &&
              tower.image % (tower.patch * tower.window << last) == 0 &&
              tower.mel.frames(tower.samples) <= tower.image * tower.image / tower.mel.mels;
  Architecture clap{
      .input = {.sample_rate = rate,
                .framing = {tower.mel.fft, tower.mel.hop},
                .window = tower.samples},
      .anchor = "audio_projection.linear1.weight",
      .front_end =
          [=](const Weights& weights) { return for_each_window(load_front_end(weights, tower)); },
      .block = [=](const Weights& weights, int stage) { return load_stage(weights, tower, stage); },
      .output = [=](const Weights& weights) { return load_projection(weights, tower); },
      .resumable = false};
  for (int64_t layer = 0; fits && layer <= tower.stages(); ++layer) {
    const int64_t stage = std::min(layer, last);
    clap.shapes.push_back(
        {.width = tower.width << stage, .tokens = tower.side(stage) * tower.side(stage)});
    fits = (tower.width << stage) % tower.heads[stage] == 0;
  }
  if (!fits) {
    throw InputError(
        "{} has a spec_size, window_size, depths or num_attention_heads that do not fit together.",
        config.source());
  }
  clap.shapes.push_back({.width = tower.projection, .tokens = 1});
  return clap;
}

}  // namespace mgc
