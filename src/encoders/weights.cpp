#include "encoders/weights.h"

#include <ATen/ATen.h>

#include "mgc/core/error.h"
#include "mgc/core/random.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

// On scales that keep the activations near 1.
at::Tensor random_tensor(const std::string& name, const Shape& shape) {
  at::Tensor tensor = at::empty(shape, at::kFloat);
  Random(0, name).fill_normal(
      {tensor.mutable_data_ptr<float>(), static_cast<size_t>(tensor.numel())});
  if (shape.size() > 1) return tensor / std::sqrt(tensor[0].numel());
  if (name.ends_with("_std")) return tensor + 20;  // in decibels
  return 0.2 * tensor + (name.ends_with("weight") || name.ends_with("_var") ? 1 : 0);
}

}  // namespace

Weights::Weights(nn::Device device)
    : device_(nn::torch_device(device)), precision_(device.precision) {}

Weights::Weights(const std::vector<fs::path>& files, const std::string& anchor, nn::Device device)
    : Weights(device) {
  source_ = files.size() == 1 ? files[0] : files[0].parent_path();
  std::vector<std::string> prefixes;
  for (const fs::path& path : files) {
    const TensorFile& file = *files_.emplace_back(open_tensor_file(path));
    for (const auto& [name, record] : file.tensors()) {
      const bool added = owners_.emplace(name, &file).second;
      if (added && (name == anchor || name.ends_with("." + anchor))) {
        prefixes.push_back(name.substr(0, name.size() - anchor.size()));
      }
    }
  }
  if (prefixes.empty()) throw InputError("{} lacks the tensor {}.", source_, anchor);
  if (prefixes.size() > 1) {
    throw InputError("{} holds two encoders, \"{}\" and \"{}\". Save one alone.", source_,
                     prefixes[0], prefixes[1]);
  }
  prefix_ = prefixes[0];
}

at::Tensor Weights::read(const std::string& name, const Shape& shape) const {
  if (files_.empty()) return random_tensor(name, shape);
  const std::string full = prefix_ + name;
  if (!has(name)) throw InputError("{} lacks the tensor {}.", source_, full);
  const TensorFile& file = *owners_.at(full);
  if (file.at(full).shape != shape) {
    throw InputError("{} in {} has the shape {}, and config.json implies {}.", full,
                     file.path().string(), format_shape(file.at(full).shape), format_shape(shape));
  }
  return nn::load_tensor(file, full);
}

at::Tensor Weights::get(const std::string& name, const Shape& shape) const {
  if (is_tuned() && parameters_->contains(name)) return parameters_->at(name);
  at::Tensor tensor = read(name, shape).to(device_);
  if (is_tuned()) (*parameters_)[name] = tensor.requires_grad_();
  return tensor;
}

nn::Linear Weights::linear(const std::string& name, int64_t inputs, int64_t outputs,
                           nn::Arithmetic lowest) const {
  const at::Tensor weight = get(name + ".weight", {outputs, inputs});
  return {weight, get(name + ".bias", {outputs}), allow(lowest)};
}

nn::Linear Weights::side_by_side(const std::vector<std::string>& names, int64_t width,
                                 nn::Arithmetic lowest,
                                 const std::vector<std::string>& unbiased) const {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  for (const std::string& name : names) {
    weights.push_back(get(name + ".weight", {width, width}));
    biases.push_back(std::ranges::contains(unbiased, name) ? at::zeros({width}, device_)
                                                           : get(name + ".bias", {width}));
  }
  return {at::cat(weights), at::cat(biases), allow(lowest)};
}

std::pair<at::Tensor, at::Tensor> Weights::batch_norm(const std::string& name,
                                                      int64_t width) const {
  const at::Tensor variance = read(name + ".running_var", {width}).to(device_);
  const at::Tensor scale = get(name + ".weight", {width}) * (variance + 1e-5).rsqrt();
  return {scale,
          get(name + ".bias", {width}) - read(name + ".running_mean", {width}).to(device_) * scale};
}

nn::LayerNorm Weights::norm(const std::string& name, int64_t width, double epsilon,
                            nn::Arithmetic feeds) const {
  return {get(name + ".weight", {width}), get(name + ".bias", {width}), epsilon, allow(feeds)};
}

}  // namespace mgc
