#include "mgc/features/store.h"

#include <algorithm>

#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/relations.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

constexpr int store_format = 1;
constexpr std::string_view manifest_name = "manifest.json";
constexpr std::string_view layer_prefix = "layer-";

Json tracks_to_json(const std::vector<Track>& tracks) {
  Json list = Json::array();
  for (const Track& track : tracks) {
    Json entry{{"id", track.id}, {"source", track.source.string()}, {"label", track.label}};
    if (!track.group.empty()) entry["group"] = track.group;
    if (!track.partition.empty()) entry["split"] = track.partition;
    for (const auto& [evidence, text] : track.bonds)
      entry["bonds"].push_back({{"evidence", name_of(evidence)}, {"text", text}});
    if (track.is_regrouped) entry["regrouped"] = true;
    if (track.fault.empty()) {
      entry["file_hash"] = track.file_hash;
      entry.update(track.audio);
    } else {
      entry["reason"] = track.fault;
    }
    list.push_back(std::move(entry));
  }
  return list;
}

std::vector<Track> tracks_from_json(const Json& list) {
  std::vector<Track> tracks;
  for (const Json& entry : list) {
    tracks.push_back({.id = entry.at("id"),
                      .source = entry.at("source").get<std::string>(),
                      .label = entry.at("label"),
                      .group = entry.value("group", ""),
                      .partition = entry.value("split", ""),
                      .file_hash = entry.value("file_hash", ""),
                      .audio = entry,
                      .fault = entry.value("reason", ""),
                      .is_regrouped = entry.value("regrouped", false)});
    for (const Json& bond : entry.value("bonds", Json::array()))
      tracks.back().bonds.push_back(
          {evidence_named(plain_text(bond.at("evidence"))), bond.at("text")});
  }
  return tracks;
}

std::optional<Layer> layer_in(const fs::path& folder) {
  const std::string name = folder.filename().string();
  const std::string suffix = name.substr(std::min(name.size(), layer_prefix.size()));
  if (!name.starts_with(layer_prefix) || (suffix != "final" && !parse_number<uint16_t>(suffix)))
    return std::nullopt;
  return Layer::parse(suffix);
}

// The manifest goes last. If this is interrupted, each file still carries its own key.
void move_store(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(from), {})) {
    if (!layer_in(entry) || fs::exists(to / entry.filename())) continue;
    fs::rename(entry, to / entry.filename());
  }
  fs::rename(from / manifest_name, to / manifest_name);
}

}  // namespace

std::string location_of(const Manifest& manifest) {
  if (!manifest.recipe.contains("checkpoint") || !manifest.revision.empty()) return "";
  return fs::absolute(manifest.model).lexically_normal().string();
}

fs::path FeatureStore::file(Layer layer, const Track& track) const {
  return folder_ / fmt::format("{}{}/{}.safetensors", layer_prefix, layer.name(), track.id);
}

std::string FeatureStore::key(const Json& recipe, Layer layer, const Track& track) {
  return hash_text(Json{recipe, layer.name(), track.file_hash}.dump());
}

bool FeatureStore::holds(const Json& recipe, Layer layer, const Track& track) const {
  const fs::path path = file(layer, track);
  if (!fs::exists(path)) return false;
  try {
    const SafetensorsFile stored(path);
    return stored.metadata("key") == key(recipe, layer, track) &&
           stored.tensors().contains(features_tensor);
  } catch (const InputError&) {
    return false;  // damaged, so it is made again
  }
}

bool FeatureStore::holds_all(const Json& recipe, Layer layer, const Dataset& dataset) const {
  return std::ranges::all_of(dataset.tracks,
                             [&](auto& track) { return holds(recipe, layer, track); });
}

std::unique_ptr<SegmentWriter> FeatureStore::create(const Json& recipe, Layer layer,
                                                    const Track& track, int64_t width,
                                                    bool half) const {
  // The key "format" is left alone: other libraries expect a framework's name there.
  const Metadata metadata{{"mgc_format", std::to_string(store_format)},
                          {"key", key(recipe, layer, track)}};
  return std::make_unique<SegmentWriter>(file(layer, track), width, half, metadata);
}

bool FeatureStore::has_manifest() const {
  return fs::exists(folder_ / manifest_name);
}

Manifest FeatureStore::read_manifest() const {
  const fs::path path = folder_ / manifest_name;
  const Json json = read_json(path);
  return interpret_json(path.string(), [&] {
    require_format(json.at("format"), store_format, path.string());
    Manifest manifest{json.at("model"),
                      json.at("revision"),
                      json.at("recipe"),
                      json.at("width"),
                      {},
                      {tracks_from_json(json.at("tracks")), tracks_from_json(json.at("skipped"))}};
    manifest.location = json.value("location", location_of(manifest));
    manifest.is_current = json.value("decoding", 1) == decoding_version;
    for (const Json& name : json.at("layers"))
      manifest.layers.push_back(Layer::parse(name.get<std::string>()));
    if (manifest.dataset.tracks.empty()) throw InputError("{} lists no tracks.", path.string());
    return manifest;
  });
}

std::map<std::string, AudioFacts> FeatureStore::known_audio(const Json& recipe) const {
  std::map<std::string, AudioFacts> known;
  if (!has_manifest()) return known;
  try {
    const Manifest manifest = read_manifest();
    for (const Track& track : manifest.dataset.tracks) {
      if (manifest.is_current && manifest.recipe == recipe) known[track.file_hash] = track.audio;
    }
  } catch (const InputError& error) {
    // It may be someone else's file, or a newer mgc's, so it is not overwritten.
    throw InputError("{} Choose another folder, or delete that file to have it made again.",
                     error.what());
  }
  return known;
}

void FeatureStore::forget_misread(const Dataset& dataset) const {
  const Manifest earlier = read_manifest();
  if (earlier.is_current) return;
  std::map<std::string_view, std::string_view> recordings;
  for (const Track& track : earlier.dataset.tracks)
    recordings[track.file_hash] = track.audio.recording;
  for (const Track& track : dataset.tracks) {
    const auto found = recordings.find(track.file_hash);
    if (found == recordings.end() || found->second == track.audio.recording) continue;
    log_info("{} now decodes to other samples, so its features are made again", track.id);
    for (const fs::path& entry : fs::directory_iterator(folder_)) {
      const std::optional<Layer> layer = layer_in(entry);
      if (layer && is_own_tensor_file(file(*layer, track))) fs::remove(file(*layer, track));
    }
  }
}

void FeatureStore::remove() const {
  std::error_code in_use;
  std::vector<fs::path> entries(fs::recursive_directory_iterator(folder_, in_use), {});
  entries.push_back(folder_);
  std::ranges::sort(entries, std::greater());  // a folder follows what it holds
  const auto is_manifest = begins_like(R"re(\{\s*"(decoding|format)": \d+,\s*"(format|layers)")re");
  for (const fs::path& entry : entries) {
    if (fs::is_directory(fs::symlink_status(entry)) || entry.filename() == ".lock" ||
        (entry.filename() == manifest_name && is_manifest(entry)) || is_own_tensor_file(entry))
      fs::remove(entry, in_use);  // which spares a folder that is not empty
  }
}

void FeatureStore::switch_model(const std::string& model, const Json& recipe) const {
  const FileLock lock(folder_ / ".lock");
  const auto shelf = [&](const Json& of) {
    // mgc's own extractors have no checkpoint. All handcrafted features share one shelf.
    const std::string owner =
        of.value("checkpoint", of.contains("columns") ? "" : of.value("backend", ""));
    return folder_ / "other-models" / hash_text(owner).substr(0, 12);
  };
  if (has_manifest()) {
    const Manifest present = read_manifest();
    // New weights under the old name leave the old features stale, and those are replaced.
    if (present.model == model || shelf(present.recipe) == shelf(recipe)) return;
    log_info("moving the features of {} to {}", present.model, shelf(present.recipe).string());
    move_store(folder_, shelf(present.recipe));
  }
  if (FeatureStore(shelf(recipe)).has_manifest()) move_store(shelf(recipe), folder_);
}

void FeatureStore::write_manifest(Manifest& manifest) const {
  const FileLock lock(folder_ / ".lock");
  manifest.layers.clear();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::optional<Layer> layer = layer_in(entry.path());
    if (layer && holds_all(manifest.recipe, *layer, manifest.dataset))
      manifest.layers.push_back(*layer);
  }
  std::sort(manifest.layers.begin(), manifest.layers.end());
  write_json(folder_ / manifest_name, {{"format", store_format},
                                       {"decoding", decoding_version},
                                       {"model", manifest.model},
                                       {"revision", manifest.revision},
                                       {"location", manifest.location},
                                       {"recipe", manifest.recipe},
                                       {"width", manifest.width},
                                       {"layers", layer_names(manifest.layers)},
                                       {"tracks", tracks_to_json(manifest.dataset.tracks)},
                                       {"skipped", tracks_to_json(manifest.dataset.skipped)}});
}

}  // namespace mgc
