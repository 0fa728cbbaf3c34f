#include "features/pooled_files.h"

#include <fmt/ranges.h>

#include <ranges>

#include "mgc/core/hash.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

constexpr int pooled_format = 1;
const std::string tracks_tensor = "tracks";

std::string tensor_name(const Pooling& pooling) {
  return fmt::format("layer-{}-pieces-{}", pooling.first.name(), pooling.second);
}

}  // namespace

PooledFiles::PooledFiles(const FeatureStore& store, const Json& recipe)
    : folder_(store.pooled_folder()), recipe_(hash_text(recipe.dump())) {
  std::error_code none;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder_, none), {})) {
    // A damaged file counts as missing, and so its tracks are pooled again.
    if (path.extension() != ".safetensors" || !is_own_tensor_file(path)) continue;
    const SafetensorsFile& file = files_.emplace_back(path);
    require_format(parse_number<int>(file.metadata("mgc_format")).value_or(0), pooled_format, path);
    if (file.metadata("recipe") != recipe_) {
      outdated_.push_back(path);
      continue;
    }
    const TensorRecord& record = file.at(tracks_tensor);
    std::string text(record.bytes, ' ');
    file.read(record, 0, std::as_writable_bytes(std::span(text)));
    interpret_json(path, [&] {
      const Json list = parse_json(text, path);
      for (uint64_t row = 0; const Json& track : list.at("tracks"))
        places_.emplace(track.at("key"), Place{&file, row++});
    });
  }
}

std::string PooledFiles::key_of(const Track& track) const {
  return hash_text(recipe_ + track.file_hash + track.audio.recording + track.id);
}

std::optional<PooledFiles::Place> PooledFiles::find(const Pooling& pooling,
                                                    const Track& track) const {
  for (auto [place, end] = places_.equal_range(key_of(track)); place != end; ++place) {
    if (place->second.file->tensors().contains(tensor_name(pooling))) return place->second;
  }
  return std::nullopt;
}

std::set<Pooling> PooledFiles::held_for_all(const Dataset& dataset) const {
  std::set<Pooling> poolings;
  for (const SafetensorsFile& file : files_) {
    for (const auto& [name, record] : file.tensors()) {
      if (record.shape.size() == 4)
        poolings.emplace(Layer::parse(split(name, '-').at(1)), record.shape[1]);
    }
  }
  std::erase_if(poolings, [&](const Pooling& pooling) {
    return !std::ranges::all_of(dataset.tracks, [&](auto& track) { return holds(pooling, track); });
  });
  return poolings;
}

std::vector<float> PooledFiles::read(const Pooling& pooling, const Track& track) const {
  const auto [file, row] =
      find(pooling, track).value();  // NOLINT(bugprone-unchecked-optional-access)
  const TensorRecord& record = file->at(tensor_name(pooling));
  if (record.type != ElementType::float32 || std::cmp_greater_equal(row, record.shape.at(0)))
    throw InputError("{} is damaged. Delete it to have it made again.", file->path().string());
  const uint64_t bytes = record.bytes / record.shape[0];
  std::vector<float> values(bytes / sizeof(float));
  file->read(record, row * bytes, std::as_writable_bytes(std::span(values)));
  return values;
}

void PooledFiles::write(const std::map<const Track*, PooledTrack>& tracks) const {
  StoredTensors tensors;
  Json list;
  for (const auto& [track, pooled] : tracks) {
    list["tracks"].push_back({{"id", track->id}, {"key", key_of(*track)}});
    for (const auto& [pooling, values] : pooled) {
      StoredTensor& tensor = tensors[tensor_name(pooling)];
      tensor.shape = {std::ssize(tracks), pooling.second, 2,
                      std::ssize(values) / 2 / pooling.second};
      tensor.values.reserve(tracks.size() * values.size());
      tensor.values.append_range(values);
    }
  }
  const std::string text = list.dump();
  const std::string name =
      hash_text(fmt::format("{}{}", text, fmt::join(tensors | std::views::keys, "")));
  tensors[tracks_tensor] = {.shape = {std::ssize(text)}, .bytes = text};
  write_safetensors(folder_ / (name.substr(0, 16) + ".safetensors"), tensors,
                    {{"mgc_format", std::to_string(pooled_format)}, {"recipe", recipe_}});
}

void PooledFiles::remove_outdated() const {
  for (const fs::path& file : outdated_) fs::remove(file);
}

}  // namespace mgc
