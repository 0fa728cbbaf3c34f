#pragma once

#include "mgc/io/safetensors.h"

namespace at {
class Tensor;
}

namespace mgc {

inline const std::string features_tensor = "features";

/// Writes one track's features, as float32 or float16.
class SegmentWriter {
 public:
  /// Thrown for a value that float16 cannot hold.
  class Overflow : public std::exception {};
  class NotFinite : public std::exception {};

  SegmentWriter(const fs::path& path, int64_t width, bool half, Metadata metadata)
      : file_(path, features_tensor, width, half ? ElementType::float16 : ElementType::float32,
              std::move(metadata)),
        half_(half) {}

  /// Float32 rows on any device. They leave it in the stored type.
  void append(const at::Tensor& rows);
  void commit() { file_.commit(); }

 private:
  MatrixWriter file_;
  bool half_;
};

}  // namespace mgc
