#include <ATen/ATen.h>

#include "features/sources.h"
#include "mgc/core/finite.h"
#include "mgc/nn/tensors.h"

namespace mgc {

std::string features_in(const TensorFile& file) {
  return file.tensors().size() == 1 ? file.tensors().begin()->first : features_tensor;
}

TrackRows open_track_file(const fs::path& path, const std::string& key) {
  const std::shared_ptr<TensorFile> file = open_tensor_file(path);
  const auto* stored = dynamic_cast<const SafetensorsFile*>(file.get());
  if (!key.empty() && (stored == nullptr || stored->metadata("key") != key))
    throw InputError("another process replaced {} while mgc was running.", path.string());
  const std::string name = features_in(*file);
  const TensorRecord& record = file->at(name);
  Shape shape = record.shape;
  if (shape.size() == 3 && shape[0] == 1) shape.erase(shape.begin());
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  if (shape.size() != 2 || shape[0] == 0 || shape[1] == 0 || record.type == ElementType::other) {
    throw InputError(
        "{} has the shape {}; features are floats of shape [segments, width] or [width]. Files "
        "with several layers go in as `--model FOLDER`.",
        path.string(), format_shape(record.shape));
  }
  const auto read = [file, name, &record, width = shape[1]](std::span<float> values) {
    if (record.type == ElementType::float32 && record.strides == Shape{width, 1}) {
      file->read(record, 0, std::as_writable_bytes(values));
    } else {
      const at::Tensor converted = nn::load_tensor(*file, name);
      std::ranges::copy(nn::values_of(converted), values.begin());
    }
    if (!all_finite(values)) throw InputError("{} holds NaN or infinity.", file->path().string());
  };
  return {{shape[0], shape[1]}, path.string(), read};
}

}  // namespace mgc
