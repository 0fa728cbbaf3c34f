// A flow's weights, and the layers that apply to any shape.

#include "mgc/nn/flow.h"

#include <fmt/format.h>

#include "mgc/nn/dense.h"
#include "nn/backend.h"
#include "nn/flow/cpu_convolution.h"
#include "nn/flow/rectifier.h"

namespace mgc::nn {

Flow Flow::begin(FlowPass& pass, const at::Tensor& segments) {
  return {pass, segments.unsqueeze(pass.sample_rate > 0 ? 1 : 3)};
}

Flow Flow::next(at::Tensor values) const {
  if (!values.is_alias_of(values_)) pass_->activation_bytes += values.nbytes();
  return {*pass_, std::move(values)};
}

at::Tensor Flow::weight(const std::string& name, at::IntArrayRef shape, Start start) const {
  FlowWeights& weights = pass_->weights;
  const auto as_in_pytorch = [](const at::Tensor& held) {
    return held.dim() == 4 ? held.permute({0, 3, 1, 2}) : held;
  };
  if (pass_->next_weight == weights.held.size()) {
    std::vector<int64_t> sizes = shape.vec();
    if (sizes.size() == 4) std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
    const at::Tensor drawn = at::empty(sizes, at::kFloat);
    if (pass_->creating != nullptr) {
      std::generate_n(drawn.mutable_data_ptr<float>(), drawn.numel(),
                      [&] { return pass_->creating->uniform(start.low, start.high); });
    }
    const at::Tensor& held = weights.held.emplace_back(drawn.to(values_.device()));
    weights.parameters.add(fmt::format("{}.{}", pass_->layers - 1, name),
                           held.requires_grad_(start.trained), as_in_pytorch(held.detach()));
  }
  return as_in_pytorch(weights.held[pass_->next_weight++]);
}

std::pair<at::Tensor, at::Tensor> Flow::affine(at::IntArrayRef shape) const {
  ++pass_->layers;
  const int64_t fans = (shape[0] + shape[1]) * c10::multiply_integers(shape.slice(2));
  const double bound = std::sqrt(6 / static_cast<double>(fans));
  return {weight("weight", shape, {-bound, bound}), weight("bias", {shape[0]}, {})};
}

Flow Flow::dense(int64_t width) const {
  const auto [matrix, bias] = affine({width, channels()});
  // With one row for each item, packing the weights would cost more than it saves.
  if (!uses_cpu_kernels(values_.device()) || values_.dim() == 2)
    return next(at::linear(values_, matrix, bias));
  const at::Tensor y =
      convolve_on_cpu(values_.reshape({1, 1, -1, channels()}), matrix.view({width, 1, 1, -1}), bias,
                      {{1, 1}, {1, 1}, {0, 0}}, pass_->precision);
  std::vector<int64_t> sizes = values_.sizes().vec();
  sizes.back() = width;
  return next(y.view(sizes));
}

Flow Flow::layer_norm() const {
  ++pass_->layers;
  const at::Tensor scale = weight("weight", {channels()}, {1, 1});
  return next(at::layer_norm(values_, {channels()}, scale, weight("bias", {channels()}, {})));
}

Flow Flow::activate(Rectifier rectifier) const {
  return next(rectify(values_, rectifier));
}

Flow Flow::elu() const {
  return next(at::elu(values_));
}

Flow Flow::gelu() const {
  return next(at::gelu(values_));
}

Flow Flow::dropout(double rate) const {
  if (pass_->training == nullptr) return *this;
  return next(drop_out(values_, rate, static_cast<uint32_t>(pass_->training->next())));
}

Flow Flow::operator+(const Flow& other) const {
  return next(values_ + other.values_);
}

Flow Flow::join(const std::vector<Flow>& parts) {
  std::vector<at::Tensor> tensors(parts.size());
  std::ranges::transform(parts, tensors.begin(), &Flow::values);
  return parts.front().next(at::cat(tensors, -1));
}

Flow Flow::flatten() const {
  return next(values_.flatten(1));
}

Flow Flow::global_mean() const {
  return next(values_.flatten(1, -2).mean(1));
}

Flow Flow::global_max() const {
  return next(values_.flatten(1, -2).amax(1));
}

}  // namespace mgc::nn
