#pragma once

#include <ATen/core/Tensor.h>

#include "mgc/encoders/model_files.h"
#include "mgc/io/tensor_file.h"
#include "mgc/nn/device.h"
#include "mgc/nn/layers.h"

namespace mgc {

/// A checkpoint's tensors by name, across shards and without the prefix of a task model.
/// Only those asked for are read, so task heads and unneeded blocks cost nothing.
class Weights {
 public:
  /// `anchor` names a tensor that the model must have; what precedes it is the prefix.
  Weights(const std::vector<fs::path>& files, const std::string& anchor, nn::Device device);
  /// Of no checkpoint: every tensor is random, and follows from its name and shape.
  explicit Weights(nn::Device device);

  /// From now on `get` puts each tensor in `parameters`, with a gradient, or takes it from there.
  /// Threads may then not share the call.
  void keep_in(std::map<std::string, at::Tensor>& parameters) { parameters_ = &parameters; }
  [[nodiscard]] bool is_tuned() const { return parameters_ != nullptr; }

  [[nodiscard]] at::Device device() const { return device_; }
  /// The arithmetic for a step that tolerates `lowest`.
  [[nodiscard]] nn::Arithmetic allow(nn::Arithmetic lowest) const {
    return nn::allowed(precision_, lowest);
  }
  [[nodiscard]] nn::Activation gelu() const {
    return precision_ == nn::Precision::fast ? nn::Activation::rough_gelu : nn::Activation::gelu;
  }
  [[nodiscard]] nn::Precision precision() const { return precision_; }
  [[nodiscard]] bool has(const std::string& name) const {
    return files_.empty() || owners_.contains(prefix_ + name);
  }
  /// A missing tensor and a wrong shape are errors.
  [[nodiscard]] at::Tensor get(const std::string& name, const Shape& shape) const;
  /// The same on the CPU, and never tuned.
  [[nodiscard]] at::Tensor read(const std::string& name, const Shape& shape) const;

  [[nodiscard]] nn::Linear linear(const std::string& name, int64_t inputs, int64_t outputs,
                                  nn::Arithmetic lowest) const;
  /// Square layers as one, with their outputs in this order. One that is `unbiased` has no bias.
  [[nodiscard]] nn::Linear side_by_side(const std::vector<std::string>& names, int64_t width,
                                        nn::Arithmetic lowest,
                                        const std::vector<std::string>& unbiased = {}) const;
  /// The scale and the shift that it comes to with its running statistics, which are never tuned.
  [[nodiscard]] std::pair<at::Tensor, at::Tensor> batch_norm(const std::string& name,
                                                             int64_t width) const;
  [[nodiscard]] nn::LayerNorm norm(const std::string& name, int64_t width, double epsilon,
                                   nn::Arithmetic feeds = nn::Arithmetic::float32) const;

 private:
  std::vector<std::unique_ptr<TensorFile>> files_;
  std::map<std::string, const TensorFile*> owners_;
  std::string source_;
  std::string prefix_;
  at::Device device_;
  nn::Precision precision_;
  std::map<std::string, at::Tensor>* parameters_ = nullptr;
};

}  // namespace mgc
