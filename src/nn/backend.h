#pragma once

// Each operation has a body in LibTorch's operations, for any device, and one in mgc's CPU kernels.
// MGC_KERNELS=libtorch selects the first everywhere.

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "mgc/nn/activation.h"
#include "mgc/nn/tensors.h"
#include "nn/cpu/images.h"

namespace mgc::nn {

/// CUDA, unless another back end is registered, as the tests' stand-in is.
inline at::DeviceType accelerator() {
  return c10::is_privateuse1_backend_registered() ? at::kPrivateUse1 : at::kCUDA;
}

bool uses_cpu_kernels(at::Device device);

/// They cannot be differentiated, so an input that needs a gradient does not.
inline bool takes_cpu_kernels(const at::Tensor& input) {
  return uses_cpu_kernels(input.device()) && !(at::GradMode::is_enabled() && input.requires_grad());
}

/// What LibTorch multiplies in, which on a GPU means tensor cores. Steps that tolerate 8 bits
/// include those whose sums can pass 65,504, so they take the type with float32's range if the
/// card has it.
at::ScalarType type_for(Arithmetic lowest, at::Device device);

inline cpu::Matrix as_matrix(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 2 && (tensor.stride(1) == 1 || tensor.size(1) == 1),
              "the CPU kernels need a matrix with contiguous rows");
  return {tensor.const_data_ptr<float>(), tensor.size(0), tensor.size(1), tensor.stride(0)};
}

inline cpu::Output as_output(const at::Tensor& tensor) {
  return {tensor.mutable_data_ptr<float>(), tensor.stride(0)};
}

/// LibTorch takes channels second, so it gets views that merely say so.
inline at::Tensor channels_second(const at::Tensor& x) {
  return x.permute({0, 3, 1, 2});
}

inline at::Tensor channels_last(const at::Tensor& x) {
  return x.permute({0, 2, 3, 1}).contiguous();
}

inline cpu::Images as_images(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 4 && tensor.is_contiguous(), "the CPU kernels need whole images");
  return {tensor.mutable_data_ptr<float>(), tensor.size(0), tensor.size(1), tensor.size(2),
          tensor.size(3)};
}

inline const float* data_or_null(const at::Tensor& tensor) {
  TORCH_CHECK(!tensor.defined() || tensor.is_contiguous(), "the CPU kernels need contiguous data");
  return tensor.defined() ? tensor.const_data_ptr<float>() : nullptr;
}

/// Whether LibTorch's own large tensors on the CPU take recycled memory too. Turning it off frees
/// what is idle.
void recycle_tensors(bool on);

/// A loop on LibTorch's threads, of which there is one outside a WholeMachine.
void libtorch_for(int64_t count, const std::function<void(int64_t)>& body);

}  // namespace mgc::nn
