#include "encoders/conv_front_end.h"

#include <ATen/ATen.h>

#include "mgc/nn/tensors.h"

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
    : config_(config),
      gelu_(weights.gelu()),
      // With no residual around them, these layers' errors add up too fast for int7.
      arithmetic_(weights.allow(nn::Arithmetic::int8)) {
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
nn::Conv1d ConvFrontEnd::first_with_group_norm(const at::Tensor& samples,
                                               std::span<const int64_t> lengths) const {
  const int64_t stride = config_.strides[0];
  const at::Tensor patches = samples.unfold(1, config_.taps[0], stride).to(at::kDouble);
  const at::Tensor counts =
      (nn::to_device(nn::view_of(lengths), samples.device()).view({-1, 1, 1}) - config_.taps[0])
          .floor_divide(stride) +
      1;
  const at::Tensor is_padding =
      at::arange(patches.size(1), counts.options()).unsqueeze(1) >= counts;
  const at::Tensor mean = patches.masked_fill_(is_padding, 0).sum(1, /*keepdim=*/true) / counts;
  patches.sub_(mean).masked_fill_(is_padding, 0);
  const at::Tensor covariance = patches.mT().bmm(patches) / counts;
  const at::Tensor variance = (first_weight_.matmul(covariance) * first_weight_).sum(2);
  const at::Tensor gain = norms_[0].scale * (variance + norm_epsilon).rsqrt();
  const at::Tensor weight = first_weight_ * gain.unsqueeze(2);
  const at::Tensor bias = norms_[0].shift - (weight * mean).sum(2);
  return {weight.unsqueeze(2).squeeze(0).to(at::kFloat), bias.squeeze(0).to(at::kFloat), stride};
}

// In a tile each window has a whole number of hops, so after the first convolution they can lie end
// to end. The frames at the seams are dropped.
at::Tensor ConvFrontEnd::operator()(at::TensorList windows, Sequences& sequences) const {
  const Framing framing = config_.framing();
  const int64_t count = std::ssize(windows);
  const int64_t seam = (framing.length - 1) / framing.hop;
  std::vector<int64_t> lengths;
  for (const at::Tensor& window : windows) lengths.push_back(window.size(0));
  const int64_t frames = framing.frames(std::ranges::max(lengths));
  const at::Tensor padded = at::zeros({count, (frames + seam + 1) * framing.hop + config_.taps[0]});
  for (int64_t at = 0; at < count; ++at) padded[at].narrow(0, 0, lengths[at]).copy_(windows[at]);
  const at::Tensor samples = nn::to_device(padded, first_weight_.device());

  const nn::Conv1d first =
      config_.layer_norm ? convolutions_[0] : first_with_group_norm(samples, lengths);
  const at::Tensor features = samples.new_empty({count, frames, config_.channels.back()});
  nn::for_front_end_tiles(samples.device(), count, frames, [&](int64_t begin, int64_t end) {
    const int64_t pitch = end - begin + seam;
    const int64_t size = count == 1 ? framing.span(begin, end).size()
                                    : pitch * framing.hop + config_.taps[0] - config_.strides[0];
    at::Tensor x = samples.narrow(1, begin * framing.hop, size).squeeze(0).unsqueeze(-1);
    for (size_t index = 0; index < convolutions_.size(); ++index) {
      const nn::Conv1d& convolution = index == 0 ? first : convolutions_[index];
      x = convolution(x, gelu_, config_.layer_norm ? &norms_[index] : nullptr, arithmetic_);
    }
    features.slice(1, begin, end).copy_(x.unfold(0, end - begin, pitch).mT());
  });
  std::vector<at::Tensor> heard = features.unbind();
  for (int64_t at = 0; at < count; ++at)
    heard[at] = heard[at].narrow(0, 0, framing.frames(lengths[at]));
  return sequences.join(heard);
}

}  // namespace mgc
