#include "mgc/features/store.h"

#include <algorithm>

#include "features/pooled_files.h"
#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/relations.h"
#include "mgc/io/outputs.h"

namespace mgc {

void fields(auto& io, Bond& bond) {
  std::string evidence(name_of(bond.evidence));
  io("evidence", evidence);
  io("text", bond.text);
  if (evidence != name_of(bond.evidence)) bond.evidence = evidence_named(evidence);
}

void fields(auto& io, Track& track) {
  io("id", track.id);
  io("source", track.source);
  io("label", track.label);
  io.optional("group", track.group);
  io.optional("split", track.partition);
  io.optional("bonds", track.bonds);
  io.optional("regrouped", track.is_regrouped);
  io.optional("reason", track.fault);
  io.optional("file_hash", track.file_hash);
  if (track.fault.empty()) fields(io, track.audio);
}

void fields(auto& io, Manifest& manifest) {
  fields(io, static_cast<Provenance&>(manifest));
  io("recipe", manifest.recipe);
  io("layers", manifest.layers);
  io.optional("pooled", manifest.pooled);
  io("tracks", manifest.dataset.tracks);
  io("skipped", manifest.dataset.skipped);
}

namespace {

constexpr int store_format = 1;
constexpr std::string_view manifest_name = "manifest.json";
constexpr std::string_view layer_prefix = "layer-";

// By layer, its folder in a store.
std::map<Layer, fs::path> layers_in(const fs::path& store) {
  std::map<Layer, fs::path> layers;
  for (const fs::path& folder : fs::directory_iterator(store)) {
    const std::string name = folder.filename();
    const std::string rest = name.starts_with(layer_prefix) ? name.substr(layer_prefix.size()) : "";
    if (rest == "final" || parse_number<uint16_t>(rest)) layers[Layer::parse(rest)] = folder;
  }
  return layers;
}

}  // namespace

std::vector<Layer> Manifest::layers_for(int64_t pieces) const {
  std::set<Layer> all(layers.begin(), layers.end());
  if (const auto found = pooled.find(std::to_string(pieces)); found != pooled.end())
    all.insert_range(found->second);
  return {all.begin(), all.end()};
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
  const Json json = read_json(path, stored_json_limit);
  return interpret_json(path.string(), [&] {
    require_format(json.at("format"), store_format, path.string());
    Manifest manifest = json;
    manifest.is_current = json.value("decoding", 1) == decoding_version;
    if (manifest.dataset.tracks.empty()) throw InputError("{} lists no tracks.", path.string());
    return manifest;
  });
}

std::map<std::string, AudioFacts> FeatureStore::known_audio(const Json& recipe) const {
  std::map<std::string, AudioFacts> known;
  if (!has_manifest()) return known;
  try {
    Manifest manifest = read_manifest();
    if (manifest.recipe != recipe) manifest = find(recipe).read_manifest();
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

// Deletes the features that were made from other samples of the same file.
void FeatureStore::forget_misread(const Manifest& earlier, const Dataset& dataset) const {
  if (earlier.is_current) return;
  std::map<std::string_view, std::string_view> recordings;
  for (const Track& track : earlier.dataset.tracks)
    recordings[track.file_hash] = track.audio.recording;
  for (const Track& track : dataset.tracks) {
    const auto found = recordings.find(track.file_hash);
    if (found == recordings.end() || found->second == track.audio.recording) continue;
    log_info("{} now decodes to other samples, so its features are made again", track.id);
    for (const auto& [layer, folder] : layers_in(folder_)) {
      if (is_own_tensor_file(file(layer, track))) fs::remove(file(layer, track));
    }
  }
}

void FeatureStore::remove() const {
  std::error_code in_use;
  std::vector<fs::path> entries(fs::recursive_directory_iterator(folder_, in_use), {});
  entries.push_back(folder_);
  std::ranges::sort(entries, std::greater());  // a folder follows what it holds
  const auto is_manifest =
      begins_like(R"re(\{\s*"(decoding|format)": \d+,\s*"(depth|format|layers)")re");
  for (const fs::path& entry : entries) {
    if (fs::is_directory(fs::symlink_status(entry)) || entry.filename() == ".lock" ||
        (entry.extension() == ".lease" && !Lease::is_held(entry)) ||
        (entry.filename() == manifest_name && is_manifest(entry)) || is_own_tensor_file(entry))
      fs::remove(entry, in_use);  // which spares a folder that is not empty
  }
}

// The manifest goes last. If this is interrupted, each file still carries its own key.
void FeatureStore::move_to(const FeatureStore& other) const {
  fs::create_directories(other.folder_);
  for (const auto& [layer, folder] : layers_in(folder_)) {
    if (const fs::path to = other.folder_ / folder.filename(); !fs::exists(to))
      fs::rename(folder, to);
  }
  if (fs::exists(pooled_folder()) && !fs::exists(other.pooled_folder()))
    fs::rename(pooled_folder(), other.pooled_folder());
  fs::rename(folder_ / manifest_name, other.folder_ / manifest_name);
}

void FeatureStore::write_manifest(Manifest& manifest) const {
  const Lease turn(folder_ / ".manifest.lease");
  manifest.layers.clear();
  for (const auto& [layer, folder] : layers_in(folder_)) {
    if (holds_all(manifest.recipe, layer, manifest.dataset)) manifest.layers.push_back(layer);
  }
  manifest.pooled.clear();
  for (const auto& [layer, pieces] :
       PooledFiles(*this, manifest.recipe).held_for_all(manifest.dataset))
    manifest.pooled[std::to_string(pieces)].push_back(layer);
  Json json = manifest;
  json.update({{"format", store_format}, {"decoding", decoding_version}});
  write_json(folder_ / manifest_name, json);
}

}  // namespace mgc
