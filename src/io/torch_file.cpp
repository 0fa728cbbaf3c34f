// The two layouts of torch.save, as torch/serialization.py writes them.

#include <zip.h>

#include <mutex>

#include "io/pickle.h"
#include "io/tensor_formats.h"
#include "mgc/core/error.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

using Kind = Pickle::Kind;
constexpr uint64_t index_limit = 16'000'000;

struct StorageType {
  ElementType type;
  uint64_t size;
};

StorageType storage_type(const std::string& name, const fs::path& path) {
  static const std::map<std::string, StorageType> types{
      {"torch.FloatStorage", {ElementType::float32, 4}},
      {"torch.HalfStorage", {ElementType::float16, 2}},
      {"torch.BFloat16Storage", {ElementType::bfloat16, 2}},
      {"torch.DoubleStorage", {ElementType::float64, 8}},
      {"torch.LongStorage", {ElementType::other, 8}},
      {"torch.IntStorage", {ElementType::other, 4}},
      {"torch.ShortStorage", {ElementType::other, 2}},
      {"torch.CharStorage", {ElementType::other, 1}},
      {"torch.ByteStorage", {ElementType::other, 1}},
      {"torch.BoolStorage", {ElementType::other, 1}}};
  const auto found = types.find(name);
  if (found == types.end())
    throw InputError("{} holds a {}, which mgc cannot read.", path.string(), name);
  return found->second;
}

/// A tensor of the state dict, with its offset still counted from the start of its storage.
struct Entry {
  std::string name;
  std::string storage;
  uint64_t element_size;
  TensorRecord record;
};

Shape read_shape(const Pickle& pickle, const Pickle::Value& sequence) {
  Shape shape;
  // A longer one is refused later; this only keeps a shared, huge list from being copied.
  for (size_t axis = 0; axis < std::min<size_t>(sequence.items.size(), 32); ++axis) {
    shape.push_back(pickle.item(sequence, axis, Kind::integer).integer);
  }
  return shape;
}

std::vector<Entry> read_state_dict(const Pickle& pickle, const fs::path& path) {
  const Pickle::Value& root = pickle.root();
  if (root.kind != Kind::dictionary || root.items.size() > 2 * size_t{100'000}) {
    throw InputError("{} does not hold a state dict of at most 100,000 tensors.", path.string());
  }
  std::vector<Entry> entries;
  for (size_t position = 0; position < root.items.size(); position += 2) {
    const Pickle::Value& call = pickle.item(root, position + 1);
    if (call.kind != Kind::call) continue;
    const Pickle::Value* arguments = &pickle.item(call, 1, Kind::sequence);
    if (pickle.item(call, 0).text.starts_with("torch._utils._rebuild_parameter")) {
      arguments = &pickle.item(pickle.item(*arguments, 0, Kind::call), 1, Kind::sequence);
    }
    // _rebuild_tensor_v2(("storage", type, key, device, size), offset, shape, strides, ...)
    const Pickle::Value& storage =
        pickle.item(pickle.item(*arguments, 0, Kind::persistent), 0, Kind::sequence);
    const StorageType type = storage_type(pickle.item(storage, 1, Kind::global).text, path);
    Entry entry{pickle.item(root, position, Kind::text).text,
                pickle.item(storage, 2, Kind::text).text,
                type.size,
                {}};
    const auto offset = static_cast<uint64_t>(pickle.item(*arguments, 1, Kind::integer).integer);
    entry.record.type = type.type;
    entry.record.offset = std::min(offset, uint64_t{1} << 56) * type.size;  // cannot wrap
    entry.record.shape = read_shape(pickle, pickle.item(*arguments, 2, Kind::sequence));
    entry.record.strides = read_shape(pickle, pickle.item(*arguments, 3, Kind::sequence));
    entries.push_back(std::move(entry));
  }
  return entries;
}

class TorchZip : public TensorFile {
 public:
  explicit TorchZip(const fs::path& path)
      : TensorFile(path), archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr)) {
    if (!archive_)
      throw InputError("{} is cut short or damaged: its zip index is unreadable.", path.string());
    // Every member lies in one folder, which is named after the file as it was first saved.
    const char* first = zip_get_name(archive_.get(), 0, ZIP_FL_ENC_RAW);
    const std::string first_name = first == nullptr ? "" : first;
    folder_ = first_name.substr(0, first_name.find('/') + 1);

    const zip_stat_t index = member("data.pkl");
    if (index.size > index_limit) throw InputError("{} has an index of over 16 MB.", path.string());
    std::string bytes(index.size, '\0');
    read_member(index.index, 0, std::as_writable_bytes(std::span(bytes)));
    std::string_view rest = bytes;
    for (Entry& entry : read_state_dict(Pickle(rest, path.string()), path)) {
      const zip_stat_t storage = member("data/" + entry.storage);
      entry.record.member = storage.index;
      add(entry.name, entry.record, entry.element_size, storage.size);
    }
  }

  void read(const TensorRecord& record, uint64_t skip, std::span<std::byte> bytes) const override {
    read_member(record.member, record.offset + skip, bytes);
  }

 private:
  [[nodiscard]] zip_stat_t member(const std::string& name) const {
    zip_stat_t status;
    if (zip_stat(archive_.get(), (folder_ + name).c_str(), ZIP_FL_ENC_RAW, &status) != 0) {
      throw InputError("{} is not a whole PyTorch checkpoint: it lacks {}.", path().string(), name);
    }
    if (status.comp_method != ZIP_CM_STORE || status.size > file().size()) {
      throw InputError("{} is not as torch.save writes it: {} is compressed or has a false size.",
                       path().string(), name);
    }
    return status;
  }

  void read_member(uint64_t index, uint64_t offset, std::span<std::byte> bytes) const {
    const std::lock_guard lock(mutex_);
    const Handle<zip_file_t, zip_fclose> stream(zip_fopen_index(archive_.get(), index, 0));
    // Reading on past the end makes libzip compare the member's checksum. Under
    // set_crc32_options(False), torch.save leaves that 0.
    zip_stat_t status{};
    zip_stat_index(archive_.get(), index, 0, &status);
    char past_end = 0;
    if (!stream ||
        (offset > 0 && zip_fseek(stream.get(), static_cast<zip_int64_t>(offset), SEEK_SET) != 0) ||
        zip_fread(stream.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        (status.crc != 0 && zip_fread(stream.get(), &past_end, 1) < 0)) {
      throw InputError("{} is damaged: {}.", path().string(),
                       stream ? zip_file_strerror(stream.get()) : zip_strerror(archive_.get()));
    }
  }

  Handle<zip_t, zip_discard> archive_;
  std::string folder_;
  mutable std::mutex mutex_;
};

class TorchLegacy : public TensorFile {
 public:
  explicit TorchLegacy(const fs::path& path) : TensorFile(path) {
    const std::string start = file().read_text(0, index_limit);
    std::string_view rest = start;
    const auto next = [&] { return Pickle(rest, path.string()); };
    next();  // a magic number
    if (next().root().integer != 1001)
      throw InputError("{} was not written by torch.save.", path.string());
    next();  // facts about the machine that saved it
    std::vector<Entry> entries = read_state_dict(next(), path);
    const Pickle keys = next();

    struct Storage {
      uint64_t element_size = 0;
      uint64_t begin = 0;
      uint64_t end = 0;
    };
    std::map<std::string, Storage> storages;
    for (const Entry& entry : entries) storages[entry.storage].element_size = entry.element_size;
    // The storages follow in the order of their keys, each after its count of elements.
    uint64_t offset = start.size() - rest.size();
    for (size_t position = 0; position < keys.root().items.size(); ++position) {
      Storage& storage = storages[keys.item(keys.root(), position, Kind::text).text];
      if (storage.element_size == 0)
        throw InputError("{} does not hold a flat state dict.", path.string());
      uint64_t count = 0;
      file().read(offset, std::as_writable_bytes(std::span(&count, 1)));
      storage.begin = offset + sizeof(count);
      if (count > (file().size() - storage.begin) / storage.element_size) {
        throw InputError("{} is cut short: a storage runs past its end.", path.string());
      }
      offset = storage.end = storage.begin + count * storage.element_size;
    }
    for (Entry& entry : entries) {
      const Storage& storage = storages[entry.storage];
      entry.record.offset += storage.begin;
      add(entry.name, entry.record, entry.element_size, storage.end);
    }
  }
};

}  // namespace

std::unique_ptr<TensorFile> open_torch_zip(const fs::path& path) {
  return std::make_unique<TorchZip>(path);
}

std::unique_ptr<TensorFile> open_torch_legacy(const fs::path& path) {
  return std::make_unique<TorchLegacy>(path);
}

}  // namespace mgc
