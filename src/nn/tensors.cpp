#include "mgc/nn/tensors.h"

#include <cstring>

#include "mgc/core/error.h"
#include "mgc/core/parallel.h"
#include "nn/backend.h"

namespace mgc::nn {

at::Device torch_device(Device device) {
  return device.is_cpu() ? at::Device(at::kCPU)
                         : at::Device(accelerator(), static_cast<at::DeviceIndex>(device.index));
}

at::Tensor load_tensor(const TensorFile& file, const std::string& name) {
  const TensorRecord& record = file.at(name);
  if (record.type == ElementType::other) {
    throw InputError("{} in {} does not hold floating-point numbers.", name, file.path().string());
  }
  const at::ScalarType type = record.type == ElementType::float16    ? at::kHalf
                              : record.type == ElementType::bfloat16 ? at::kBFloat16
                              : record.type == ElementType::float32  ? at::kFloat
                                                                     : at::kDouble;
  const at::Tensor storage =
      at::empty({static_cast<int64_t>(record.bytes / at::elementSize(type))}, type);
  file.read(record, 0, {static_cast<std::byte*>(storage.mutable_data_ptr()), record.bytes});
  return storage.as_strided(record.shape, record.strides).to(at::kFloat).contiguous();
}

std::span<const float> values_of(const at::Tensor& tensor) {
  return {data_or_null(tensor), static_cast<size_t>(tensor.numel())};
}

at::Tensor view_of(std::span<const float> values, int64_t width) {
  return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values) / width, width},
                       at::kFloat);
}

at::Tensor view_of(std::span<const int64_t> values) {
  return at::from_blob(const_cast<int64_t*>(values.data()), {std::ssize(values)}, at::kLong);
}

float largest_magnitude(const at::Tensor& tensor) {
  const auto [least, most] = at::aminmax(tensor);
  return at::maximum(-least, most).item<float>();
}

at::Tensor round_to_half(const at::Tensor& matrix) {
  if (!uses_cpu_kernels(matrix.device()))
    return at::where(matrix.abs() <= largest_half, matrix.to(at::kHalf).to(at::kFloat), matrix)
        .to(at::kFloat);
  at::Tensor rounded = new_matrix(matrix.size(0), matrix.size(1));
  cpu::round_to_half(data_or_null(matrix.contiguous()), matrix.numel(), as_output(rounded).data);
  return rounded;
}

at::Tensor to_device(const at::Tensor& tensor, at::Device device) {
  if (device.is_cpu() || !tensor.is_cpu()) return tensor.to(device);
  return tensor.pin_memory().to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

at::Tensor to_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor.contiguous();
  return at::empty(tensor.sizes(), at::dtype(tensor.dtype()).pinned_memory(true)).copy_(tensor);
}

at::Tensor to_device_if_room(const at::Tensor& matrix, at::Device device, at::ScalarType type) {
  if (device.is_cpu()) return matrix.to(type);
  try {
    at::Tensor copy = at::empty(matrix.sizes(), at::device(device).dtype(type));
    at::empty({1 << 28}, device);  // features that only just fit would leave no room to train
    const int64_t piece = divide_up(1 << 24, matrix.size(1));  // which bounds the pinned memory
    for (int64_t row = 0; row < matrix.size(0); row += piece)
      copy.slice(0, row, row + piece).copy_(to_device(matrix.slice(0, row, row + piece), device));
    return copy;
  } catch (const c10::OutOfMemoryError&) {
    return {};
  }
}

at::Tensor gather_rows(const at::Tensor& matrix, std::span<const int64_t> indices) {
  if (!uses_cpu_kernels(matrix.device()))
    return matrix.index_select(0, to_device(view_of(indices), matrix.device()));
  const auto is_gap = [](int64_t row, int64_t next) { return next != row + 1; };
  if (!indices.empty() && std::ranges::adjacent_find(indices, is_gap) == indices.end())
    return matrix.narrow(0, indices.front(), std::ssize(indices));
  const cpu::Matrix from = as_matrix(matrix);
  at::Tensor gathered = new_matrix(std::ssize(indices), from.columns);
  const cpu::Output to = as_output(gathered);
  parallel_pieces(std::ssize(indices), 128, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      // The start of a row sets the processor's own prefetching going.
      const float* ahead = from.data + indices[std::min(row + 4, end - 1)] * from.row_stride;
      for (int64_t at = 0; at < std::min<int64_t>(from.columns, 128); at += 16)
        __builtin_prefetch(ahead + at, 0, 2);
      std::memcpy(to.row(row), from.data + indices[row] * from.row_stride,
                  static_cast<size_t>(from.columns) * sizeof(float));
    }
  });
  return gathered;
}

}  // namespace mgc::nn
