#include "encoders/conv_front_end.h"

#include <ATen/ATen.h>

namespace mgc {
namespace {

// These norms take PyTorch's default, not the config's layer_norm_eps.
constexpr double norm_epsilon = 1e-5;

}  // namespace

ConvConfig::ConvConfig(const ConfigReader& config)
    : channels(config.counts("conv_dim", std::vector<double>(7, 512), 8192)),
      taps(config.counts("conv_kernel", {10, 3, 3, 3, 3, 2, 2}, 64)),
      strides(config.counts("conv_stride", {5, 2, 2, 2, 2, 2, 2}, 16)),
      bias(config.get<bool>("conv_bias", false)),
      layer_norm(config.get<std::string>("feat_extract_norm", "group") == "layer") {
  if (!layer_norm) config.require("feat_extract_norm", "group");
  config.require("feat_extract_activation", "gelu");
  if (channels.empty() || channels.size() > 12 || taps.size() != channels.size() ||
      strides.size() != channels.size()) {
    throw InputError("{} needs conv_dim, conv_kernel and conv_stride of one length, from 1 to 12.",
                     config.source());
  }
  config.require("num_feat_extract_layers", channels.size());
}

Framing ConvConfig::framing() const {
  Framing framing;
  for (size_t index = 0; index < taps.size(); ++index) {
    framing.length += (taps[index] - 1) * framing.hop;
    framing.hop *= strides[index];
  }
  return framing;
}

ConvFrontEnd::ConvFrontEnd(const Weights& weights, const ConvConfig& config)
    : config_(config), gelu_(weights.gelu()), arithmetic_(weights.allow(nn::Arithmetic::int8)) {
  for (size_t index = 0; index < config.channels.size(); ++index) {
    const std::string name = fmt::format("feature_extractor.conv_layers.{}.", index);
    const int64_t outputs = config.channels[index];
    const int64_t inputs = index == 0 ? 1 : config.channels[index - 1];
    const at::Tensor weight =
        weights.get(name + "conv.weight", {outputs, inputs, config.taps[index]});
    convolutions_.emplace_back(
        weight, config.bias ? weights.get(name + "conv.bias", {outputs}) : at::Tensor(),
        config.strides[index], arithmetic_);
    if (index == 0 || config.layer_norm)
      norms_.push_back(weights.norm(name + "layer_norm", outputs, norm_epsilon, arithmetic_));
    if (index == 0) first_weight_ = weight.squeeze(1).to(at::kDouble);
  }
}

// The group norm scales each channel by its variance over the whole window, which would stand in
// the way of tiles. But the convolution is linear: a channel with weights w has the mean w·m and
// the variance wᵀCw, where m and C belong to the ten-sample patches. So the norm folds into the
// weights, and the convolution's own bias cancels.
nn::Conv1d ConvFrontEnd::first_with_group_norm(const at::Tensor& samples) const {
  const int64_t stride = config_.strides[0];
  const at::Tensor patches = samples.unfold(0, config_.taps[0], stride).to(at::kDouble);
  const at::Tensor mean = patches.mean(0);
  patches.sub_(mean);
  const at::Tensor covariance = patches.t().mm(patches) / patches.size(0);
  const at::Tensor variance = (first_weight_.mm(covariance) * first_weight_).sum(1);
  const at::Tensor gain = norms_[0].scale * (variance + norm_epsilon).rsqrt();
  const at::Tensor weight = first_weight_ * gain.unsqueeze(1);
  return {weight.unsqueeze(1).to(at::kFloat), (norms_[0].shift - weight.mv(mean)).to(at::kFloat),
          stride};
}

at::Tensor ConvFrontEnd::operator()(const at::Tensor& samples) const {
  const nn::Conv1d first = config_.layer_norm ? convolutions_[0] : first_with_group_norm(samples);
  const Framing framing = config_.framing();
  const int64_t frames = framing.frames(samples.size(0));
  at::Tensor features = at::empty({frames, config_.channels.back()}, samples.options());
  nn::for_front_end_tiles(samples.device(), frames, [&](int64_t begin, int64_t end) {
    const Window window = framing.span(begin, end);
    at::Tensor x = samples.slice(0, window.begin, window.end).unsqueeze(1);
    for (size_t index = 0; index < convolutions_.size(); ++index) {
      const nn::Conv1d& convolution = index == 0 ? first : convolutions_[index];
      x = convolution(x, gelu_, config_.layer_norm ? &norms_[index] : nullptr, arithmetic_);
    }
    features.slice(0, begin, end).copy_(x);
  });
  return features;
}

}  // namespace mgc
