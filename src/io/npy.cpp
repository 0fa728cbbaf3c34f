#include <regex>

#include "io/tensor_formats.h"
#include "mgc/core/error.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

class NpyFile : public TensorFile {
 public:
  explicit NpyFile(const fs::path& path) : TensorFile(path) {
    // After the signature come the version and the header's length: 2 bytes in version 1, else 4.
    uint8_t version = 0;
    file().read(6, std::as_writable_bytes(std::span(&version, 1)));
    const uint64_t length_size = version == 1 ? 2 : 4;
    uint32_t length = 0;
    file().read(8, std::as_writable_bytes(std::span(&length, 1)).first(length_size));
    const std::string header = file().read_text(8 + length_size, std::min<uint32_t>(length, 1024));

    static const std::regex type_pattern(R"('descr':\s*'<f([248])')");
    static const std::regex shape_pattern(R"('shape':\s*\(([0-9, ]*)\))");
    std::smatch type;
    std::smatch shape;
    if (!std::regex_search(header, type, type_pattern) ||
        !std::regex_search(header, shape, shape_pattern)) {
      throw InputError(
          "{} does not hold an array of little-endian floats. Save it with "
          "numpy.save(path, array.astype('float32')).",
          path.string());
    }
    const int size = type.str(1)[0] - '0';
    TensorRecord record;
    record.type = size == 2   ? ElementType::float16
                  : size == 4 ? ElementType::float32
                              : ElementType::float64;
    record.offset = 8 + length_size + length;
    for (const std::string& part : split(shape.str(1), ',')) {
      if (!trim(part).empty())
        record.shape.push_back(parse_number<int64_t>(trim(part)).value_or(-1));
    }
    if (header.contains("'fortran_order': True")) {
      uint64_t stride = 1;  // add() refuses a product that wraps
      for (const int64_t extent : record.shape) {
        record.strides.push_back(static_cast<int64_t>(stride));
        stride *= static_cast<uint64_t>(extent);
      }
    }
    add("array", record, static_cast<uint64_t>(size), file().size());
  }
};

}  // namespace

std::unique_ptr<TensorFile> open_npy(const fs::path& path) {
  return std::make_unique<NpyFile>(path);
}

}  // namespace mgc
