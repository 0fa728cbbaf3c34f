#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "mgc/io/tensor_file.h"

namespace mgc {

using Metadata = std::map<std::string, std::string>;

class SafetensorsFile : public TensorFile {
 public:
  explicit SafetensorsFile(const fs::path& path);

  /// A value of `__metadata__`, or an empty string.
  [[nodiscard]] std::string metadata(const std::string& key) const;
  /// A float32 tensor's values, in row-major order.
  [[nodiscard]] std::vector<float> read_floats(const std::string& name) const;

 private:
  Metadata metadata_;
};

/// Whether it is a whole safetensors file that carries mgc's mark.
bool is_own_tensor_file(const fs::path& path);

/// A tensor to write: float32 `values`, or else `bytes`.
struct StoredTensor {
  Shape shape;
  std::vector<float> values;
  std::string bytes;
};

using StoredTensors = std::map<std::string, StoredTensor>;

/// What write_safetensors wrote.
StoredTensors read_safetensors(const SafetensorsFile& file);

void write_safetensors(const fs::path& path, const StoredTensors& tensors,
                       const Metadata& metadata);

/// The same, for the caller to commit.
void write_safetensors(AtomicFile& file, const StoredTensors& tensors, const Metadata& metadata);

/// Writes one float32 or float16 matrix whose height is not known beforehand.
class MatrixWriter {
 public:
  MatrixWriter(const fs::path& path, std::string name, int64_t width, ElementType type,
               Metadata metadata);

  /// Whole rows, of the matrix's type.
  void append(std::span<const std::byte> rows);
  void commit();

 private:
  AtomicFile file_;
  std::string name_;
  int64_t width_;
  ElementType type_;
  Metadata metadata_;
  size_t header_size_;
  int64_t bytes_ = 0;
};

}  // namespace mgc
