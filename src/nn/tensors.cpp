#include "mgc/nn/tensors.h"

#include <cstring>

#include "mgc/core/error.h"
#include "mgc/core/parallel.h"
#include "nn/backend.h"

namespace mgc::nn {

at::Device torch_device(Device device) {
  return {device.name()};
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

at::Tensor gather_rows(const at::Tensor& matrix, std::span<const int64_t> indices) {
  if (!uses_cpu_kernels(matrix.device())) {
    const at::Tensor index = at::tensor(at::IntArrayRef(indices.data(), indices.size()), at::kLong);
    return matrix.index_select(0, index.to(matrix.device()));
  }
  const cpu::Matrix from = as_matrix(matrix);
  at::Tensor gathered = new_matrix(std::ssize(indices), from.columns);
  const cpu::Output to = as_output(gathered);
  parallel_pieces(std::ssize(indices), 128, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::memcpy(to.row(row), from.data + indices[row] * from.row_stride,
                  static_cast<size_t>(from.columns) * sizeof(float));
    }
  });
  return gathered;
}

}  // namespace mgc::nn
