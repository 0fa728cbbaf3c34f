#include "encoders/conformer.h"

#include <ATen/ATen.h>

#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

// [rows, 2, 1, head size / 2]: the cosine and the sine of each row's angles. The steps are float32
// like the reference's, whose rounding grows with the position.
at::Tensor rotary_table(const at::Tensor& speeds, const std::vector<int64_t>& lengths) {
  std::vector<at::Tensor> places(lengths.size());
  std::ranges::transform(lengths, places.begin(),
                         [](int64_t all) { return at::arange(all, at::kFloat); });
  const at::Tensor angles = at::cat(places).outer(speeds);
  return at::stack({angles.cos(), angles.sin()}, 1).unsqueeze(2);
}

// Turns each head's first half against its second.
at::Tensor rotate(const at::Tensor& x, const at::Tensor& table) {
  const at::Tensor cosine = table.select(1, 0);
  const at::Tensor sine = table.select(1, 1);
  const at::Tensor halves = x.unflatten(1, {-1, 2, cosine.size(2)});
  const at::Tensor turned = halves * cosine.unsqueeze(2);
  turned.select(2, 0).addcmul_(halves.select(2, 1), sine, -1);
  turned.select(2, 1).addcmul_(halves.select(2, 0), sine);
  return turned.flatten(1).to(x.dtype());
}

class ConformerBlock {
 public:
  ConformerBlock(const Weights& weights, const ConformerConfig& config, int index)
      : config_(config),
        attention_arithmetic_(weights.allow(nn::Arithmetic::int16)),
        activation_(config.swish ? nn::Activation::silu : weights.gelu()) {
    const ConformerNames& names = config.names;
    const std::string block = fmt::format("{}{}.", names.blocks, index);
    const int64_t width = config.width;
    const auto norm = [&](const std::string& name) {
      return weights.norm(block + name, width, config.epsilon, nn::Arithmetic::int8);
    };
    for (int number = 1; HalfStep& step : steps_) {
      const std::string name = fmt::format("ffn{}", number++);
      const std::string contract = block + name + "." + names.contract;
      step = {norm(name + "_layer_norm"),
              weights.linear(block + name + "." + names.expand, width, config.inner_width,
                             nn::Arithmetic::int7),
              {weights.get(contract + ".weight", {width, config.inner_width}) / 2,
               weights.get(contract + ".bias", {width}) / 2, weights.allow(nn::Arithmetic::int7)}};
    }
    attention_norm_ = norm(names.attention_norm);
    query_key_ =
        weights.side_by_side({block + names.query, block + names.key}, width, nn::Arithmetic::int8);
    value_ = weights.linear(block + names.value, width, width, nn::Arithmetic::int7);
    attention_out_ =
        weights.linear(block + names.attention_out, width, width, nn::Arithmetic::int7);

    const std::string module = block + "conv_module.";
    const auto pointwise = [&](const std::string& name, int64_t outputs) {
      return nn::Linear(weights.get(module + name + ".weight", {outputs, width, 1}).flatten(1), {},
                        weights.allow(nn::Arithmetic::int7));
    };
    convolution_norm_ = norm("conv_module.layer_norm");
    gate_ = pointwise(names.gate, 2 * width);
    depthwise_ = weights.get(module + names.depthwise + ".weight", {width, 1, config.taps});
    if (config.as_in_wav2vec2) {
      const auto [scale, shift] = weights.batch_norm(module + names.depthwise_norm, width);
      depthwise_ = depthwise_ * scale.view({-1, 1, 1});
      depthwise_bias_ = shift;
    } else {
      depthwise_norm_ = norm("conv_module." + names.depthwise_norm);
    }
    pointwise_ = pointwise(names.pointwise, width);
    final_norm_ = weights.norm(block + "final_layer_norm", width, config.epsilon);
  }

  at::Tensor operator()(const at::Tensor& x, Sequences& sequences) const {
    const at::Tensor attended = attend(feed_forward(steps_[0], x), sequences);
    return final_norm_(feed_forward(steps_[1], convolve(attended, sequences)));
  }

 private:
  /// `contract` holds the factor of a half.
  struct HalfStep {
    nn::LayerNorm norm;
    nn::Linear expand, contract;
  };

  [[nodiscard]] at::Tensor feed_forward(const HalfStep& step, const at::Tensor& x) const {
    return step.contract(step.expand(step.norm(x), activation_), nn::Activation::none, x);
  }

  [[nodiscard]] at::Tensor attend(const at::Tensor& x, const Sequences& sequences) const {
    const at::Tensor normed = attention_norm_(x);
    const at::Tensor query_key = config_.as_in_wav2vec2
                                     ? query_key_(rotate(normed, sequences.positions))
                                     : rotate(query_key_(normed), sequences.positions);
    return attention_out_(nn::attention(at::cat({query_key, value_(normed)}, 1), config_.heads, {},
                                        attention_arithmetic_, sequences.lengths),
                          nn::Activation::none, x);
  }

  [[nodiscard]] at::Tensor convolve(const at::Tensor& x, Sequences& sequences) const {
    const at::Tensor mixed =
        sequences.for_each(at::glu(gate_(convolution_norm_(x))), [&](const at::Tensor& window) {
          return nn::depthwise_convolve(window, depthwise_, depthwise_bias_);
        });
    const at::Tensor activated = config_.as_in_wav2vec2 ? nn::activate(mixed, activation_)
                                                        : depthwise_norm_(mixed, activation_);
    return pointwise_(activated, nn::Activation::none, x);
  }

  ConformerConfig config_;
  nn::Arithmetic attention_arithmetic_;
  nn::Activation activation_;
  std::array<HalfStep, 2> steps_;
  nn::LayerNorm attention_norm_, convolution_norm_, depthwise_norm_, final_norm_;
  nn::Linear query_key_, value_, attention_out_, gate_, pointwise_;
  at::Tensor depthwise_, depthwise_bias_;
};

}  // namespace

ConformerConfig read_conformer_config(const ConfigReader& config, int64_t width, int64_t blocks) {
  ConformerConfig conformer{.width = width,
                            .heads = config.divisor("num_attention_heads", 16, width / 2),
                            .inner_width = config.count("intermediate_size", 4096),
                            .blocks = static_cast<int>(blocks),
                            .taps = config.count("conv_depthwise_kernel_size", 31, 1023),
                            .rotary_base = config.get<double>("rotary_embedding_base", 10'000),
                            .epsilon = config.get<double>("layer_norm_eps", 1e-5)};
  if (conformer.taps % 2 == 0 || width % 2 != 0)
    throw InputError("{} has an even conv_depthwise_kernel_size, or an odd width.",
                     config.source());
  config.require("quantization_config", nullptr);
  return conformer;
}

Architecture conformer_architecture(const ConformerConfig& config, Framing frames) {
  return {.shapes = std::vector(config.blocks + 2, LayerShape{config.width, frames}),
          .block = [=](const Weights& weights, int index) -> Block {
            return ConformerBlock(weights, config, index);
          },
          .positions = [=](const Weights& weights) -> Positions {
            const int64_t size = config.width / config.heads;
            const std::string& stored = config.names.speeds;
            const at::Tensor speeds =
                !stored.empty() && weights.has(stored)
                    ? weights.read(stored, {size / 2})
                    : 1 / at::pow(config.rotary_base, at::arange(0, size, 2, at::kFloat) / size);
            return [speeds, device = weights.device()](const std::vector<int64_t>& lengths) {
              return nn::to_device(rotary_table(speeds, lengths), device);
            };
          }};
}

}  // namespace mgc
