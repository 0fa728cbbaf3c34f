#include "mgc/io/tensor_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "io/tensor_formats.h"
#include "mgc/core/error.h"
#include "mgc/io/safetensors.h"

namespace mgc {

static_assert(std::endian::native == std::endian::little, "tensors are read as they are stored");

const TensorRecord& TensorFile::at(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw InputError("{} lacks the tensor {}.", path().string(), name);
  return found->second;
}

void TensorFile::read(const TensorRecord& record, uint64_t skip, std::span<std::byte> bytes) const {
  file_.read(record.offset + skip, bytes);
}

uint64_t TensorFile::add(const std::string& name, TensorRecord record, uint64_t element_size,
                         uint64_t end) {
  constexpr size_t most_dimensions = 16;
  const size_t rank = record.shape.size();
  const bool row_major = record.strides.empty();
  if (row_major) record.strides.resize(rank);
  bool impossible = rank > most_dimensions || record.strides.size() != rank;
  int64_t elements = 1;
  int64_t extent = 1;
  for (size_t axis = rank; !impossible && axis-- > 0;) {
    if (row_major) record.strides[axis] = elements;
    const int64_t size = record.shape[axis];
    int64_t reach = 0;
    impossible = size < 0 || record.strides[axis] < 0 ||
                 __builtin_mul_overflow(elements, size, &elements) ||
                 __builtin_mul_overflow(size - 1, record.strides[axis], &reach) ||
                 __builtin_add_overflow(extent, reach, &extent);
  }
  if (elements == 0) extent = 0;
  // Floats that overlap would let a small file ask for any amount of memory.
  impossible = impossible || (record.type != ElementType::other && elements > extent) ||
               __builtin_mul_overflow(extent, element_size, &record.bytes);
  if (impossible) throw InputError("{} gives {} an impossible shape.", path().string(), name);
  if (record.offset > end || record.bytes > end - record.offset) {
    throw InputError("{} is cut short or damaged: {} of shape {} needs {} bytes, and {} are there.",
                     path().string(), name, format_shape(record.shape), record.bytes,
                     end - std::min(end, record.offset));
  }
  return (tensors_[name] = std::move(record)).bytes;
}

std::unique_ptr<TensorFile> open_tensor_file(const fs::path& path) {
  const std::string start = InputFile(path).read_text(0, 32);
  if (start.starts_with("version https://git-lfs")) {
    throw InputError("{} is a Git LFS pointer, not the file itself. Run `git lfs pull`.",
                     path.string());
  }
  if (start.starts_with("\x93NUMPY")) return open_npy(path);
  // A safetensors file starts with a length, which can look like either signature below.
  const bool json_follows = start.size() > 8 && start[7] == '\0' && start[8] == '{';
  if (!json_follows && start.starts_with("PK\3\4")) return open_torch_zip(path);
  if (!json_follows && start.starts_with('\x80')) return open_torch_legacy(path);
  return std::make_unique<SafetensorsFile>(path);
}

std::string format_shape(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

}  // namespace mgc
