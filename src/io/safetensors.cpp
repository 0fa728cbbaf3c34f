#include "mgc/io/safetensors.h"

#include <cstring>
#include <numeric>

#include "mgc/io/json.h"

namespace mgc {
namespace {

constexpr uint64_t length_size = sizeof(uint64_t);
constexpr uint64_t header_limit = 16'000'000;

struct TypeName {
  ElementType type;
  uint64_t size;
};

TypeName parse_type(const std::string& name) {
  if (name == "F32") return {ElementType::float32, 4};
  if (name == "F16") return {ElementType::float16, 2};
  if (name == "BF16") return {ElementType::bfloat16, 2};
  if (name == "F64") return {ElementType::float64, 8};
  return {ElementType::other, name == "U8" ? 1U : 0U};  // the others are never read
}

// Of the two types that are written.
int64_t size_of(ElementType type) {
  return type == ElementType::float16 ? 2 : 4;
}

// The length, then JSON padded with spaces to `least_size` and to a cache line.
std::string make_header(const StoredTensors& tensors, const Metadata& metadata,
                        ElementType type = ElementType::float32, size_t least_size = 0) {
  Json json{{"__metadata__", metadata}};
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const bool floats = tensor.bytes.empty();
    const int64_t bytes = std::accumulate(tensor.shape.begin(), tensor.shape.end(),
                                          floats ? size_of(type) : 1, std::multiplies());
    json[name] = {{"dtype", !floats                        ? "U8"
                            : type == ElementType::float16 ? "F16"
                                                           : "F32"},
                  {"shape", tensor.shape},
                  {"data_offsets", {offset, offset + bytes}}};
    offset += bytes;
  }
  std::string header = std::string(length_size, '\0') + json.dump();
  header.resize((std::max(header.size(), least_size) + 63) / 64 * 64, ' ');
  const uint64_t length = header.size() - length_size;
  std::memcpy(header.data(), &length, length_size);
  return header;
}

}  // namespace

SafetensorsFile::SafetensorsFile(const fs::path& path) : TensorFile(path) {
  uint64_t length = 0;
  file().read(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > header_limit) {
    throw InputError(
        "{} is not a tensor file: it has no known signature, nor a safetensors header "
        "of at most 16 MB.",
        path.string());
  }
  const uint64_t start = length_size + length;
  if (start > file().size()) throw InputError("{} is cut short in its header.", path.string());
  const std::string source = "the header of " + path.string();
  const Json header = parse_json(file().read_text(length_size, length), source);
  interpret_json(source, [&] {
    const auto whole_numbers = [&](const Json& list) {
      Shape numbers;
      for (const Json& number : list.get_ref<const Json::array_t&>()) {
        if (!number.is_number_unsigned() || number.get<uint64_t>() >> 62 != 0) {
          throw InputError("{} has a size that is negative, fractional or huge.", source);
        }
        numbers.push_back(number.get<int64_t>());
      }
      return numbers;
    };
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        if (!entry.is_null()) metadata_ = entry.get<Metadata>();
        continue;
      }
      const TypeName type = parse_type(entry.at("dtype").get<std::string>());
      const Shape offsets = whole_numbers(entry.at("data_offsets"));
      if (offsets.size() != 2) throw InputError("{} gives {} no start and end.", source, name);
      TensorRecord record;
      record.type = type.type;
      record.shape = whole_numbers(entry.at("shape"));
      record.offset = start + static_cast<uint64_t>(offsets[0]);
      const auto bytes = static_cast<int64_t>(add(name, record, type.size, file().size()));
      if (type.type != ElementType::other && bytes != offsets[1] - offsets[0]) {
        throw InputError("{} gives {} {} bytes, and its shape {} needs {}.", source, name,
                         offsets[1] - offsets[0], format_shape(record.shape), bytes);
      }
    }
  });
}

std::string SafetensorsFile::metadata(const std::string& key) const {
  const auto found = metadata_.find(key);
  return found == metadata_.end() ? "" : found->second;
}

std::vector<float> SafetensorsFile::read_floats(const std::string& name) const {
  const TensorRecord& record = at(name);
  if (record.type != ElementType::float32) {
    throw InputError("{} in {} is not float32.", name, path().string());
  }
  std::vector<float> values(record.bytes / sizeof(float));
  read(record, 0, std::as_writable_bytes(std::span(values)));
  return values;
}

bool is_own_tensor_file(const fs::path& path) {
  try {
    return !SafetensorsFile(path).metadata("mgc_format").empty();
  } catch (const InputError&) {
    return false;
  }
}

StoredTensors read_safetensors(const SafetensorsFile& file) {
  StoredTensors tensors;
  for (const auto& [name, record] : file.tensors()) {
    StoredTensor& tensor = tensors[name] = {record.shape};
    if (record.type != ElementType::other) {
      tensor.values = file.read_floats(name);
    } else {
      tensor.bytes.resize(record.bytes);
      file.read(record, 0, std::as_writable_bytes(std::span(tensor.bytes)));
    }
  }
  return tensors;
}

void write_safetensors(AtomicFile& file, const StoredTensors& tensors, const Metadata& metadata) {
  const std::string header = make_header(tensors, metadata);
  file.append(std::as_bytes(std::span(header)));
  for (const auto& [name, tensor] : tensors) {
    file.append(std::as_bytes(std::span(tensor.values)));
    file.append(std::as_bytes(std::span(tensor.bytes)));
  }
}

void write_safetensors(const fs::path& path, const StoredTensors& tensors,
                       const Metadata& metadata) {
  AtomicFile file(path);
  write_safetensors(file, tensors, metadata);
  file.commit();
}

MatrixWriter::MatrixWriter(const fs::path& path, std::string name, int64_t width, ElementType type,
                           Metadata metadata)
    : file_(path),
      name_(std::move(name)),
      width_(width),
      type_(type),
      metadata_(std::move(metadata)) {
  // Room for the header of the tallest matrix; commit() writes the real one.
  const std::string header =
      make_header({{name_, StoredTensor{{int64_t{1} << 36, width_}}}}, metadata_, type_);
  header_size_ = header.size();
  file_.append(std::as_bytes(std::span(header)));
}

void MatrixWriter::append(std::span<const std::byte> rows) {
  file_.append(rows);
  bytes_ += std::ssize(rows);
}

void MatrixWriter::commit() {
  const int64_t rows = bytes_ / size_of(type_) / width_;
  const std::string header =
      make_header({{name_, StoredTensor{{rows, width_}}}}, metadata_, type_, header_size_);
  file_.overwrite(0, std::as_bytes(std::span(header)));
  file_.commit();
}

}  // namespace mgc
