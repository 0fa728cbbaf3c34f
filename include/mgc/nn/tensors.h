#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "mgc/io/tensor_file.h"
#include "mgc/nn/device.h"

namespace mgc::nn {

at::Device torch_device(Device device);

/// Whether an encoder gains there from several tracks at a time.
bool takes_batches(at::Device device);

/// A stored tensor of any floating type, as contiguous float32 on the CPU.
at::Tensor load_tensor(const TensorFile& file, const std::string& name);

/// The values of a contiguous float32 tensor on the CPU.
std::span<const float> values_of(const at::Tensor& tensor);

/// Tensors that share these values, as rows of `width` and as a vector.
at::Tensor view_of(std::span<const float> values, int64_t width);
at::Tensor view_of(std::span<const int64_t> values);

/// NaN if any value is.
float largest_magnitude(const at::Tensor& tensor);

/// A float32 matrix whose values float16 holds exactly, but for those beyond its range.
at::Tensor round_to_half(const at::Tensor& matrix);

/// Through pinned memory, so that the host need not wait for the device's queue.
at::Tensor to_device(const at::Tensor& tensor, at::Device device);
/// Contiguous. It waits for the values.
at::Tensor to_host(const at::Tensor& tensor);

/// A large matrix on `device` as `type`, or undefined if that would leave too little to work in.
at::Tensor to_device_if_room(const at::Tensor& matrix, at::Device device, at::ScalarType type);

/// [rows, width] to [indices, width]. It may be a view.
at::Tensor gather_rows(const at::Tensor& matrix, std::span<const int64_t> indices);

/// An uninitialised float32 matrix on the CPU, in recycled memory.
at::Tensor new_matrix(int64_t rows, int64_t columns);

}  // namespace mgc::nn
