#include "mgc/encoders/model_files.h"

#include <functional>
#include <map>
#include <set>

#include "encoders/families.h"
#include "mgc/core/registry.h"
#include "mgc/encoders/plugin.h"
#include "mgc/io/hub.h"
#include "mgc/io/json.h"

namespace mgc {
namespace {

const std::map<std::string, std::string> short_names = [] {
  std::map<std::string, std::string> ids;
  for (const KnownModel& model : known_models()) ids[model.name] = model.hub_id;
  return ids;
}();

using Lookup = std::function<std::optional<fs::path>(const std::string&)>;

std::set<std::string> shard_names(const fs::path& index, std::string_view part) {
  const Json json = read_json(index);
  std::set<std::string> names;
  interpret_json(index.string(), [&] {
    for (const auto& [tensor, name] : json.at("weight_map").items()) {
      if (tensor.contains(part)) names.insert(name.get<std::string>());
    }
  });
  for (const std::string& name : names) {
    if (!is_contained_name(name))
      throw InputError("{} names {}, which is outside its folder.", index.string(), name);
  }
  if (names.empty()) throw InputError("{} names no shards.", index.string());
  return names;
}

// Fills in the paths, and returns what is missing, if anything is.
std::optional<std::string> collect(ModelFiles& files, const Lookup& lookup, bool weights = true,
                                   const std::function<void()>& before_weights = {}) {
  const auto config = lookup("config.json");
  if (!config) return "config.json";
  files.config = *config;
  const Family family = family_of({read_json(*config), config->string()});
  if (family.has_preprocessor) {
    auto preprocessor = lookup("preprocessor_config.json");
    if (!preprocessor)
      preprocessor = lookup("processor_config.json");  // as transformers 5 saves it
    if (!preprocessor) return "preprocessor_config.json, which says how audio is to be normalised";
    files.preprocessor = *preprocessor;
  }
  files.weights.clear();
  if (!weights) return std::nullopt;
  if (before_weights) before_weights();
  for (const std::string form : {"model.safetensors", "pytorch_model.bin"}) {
    if (const auto whole = lookup(form)) {
      files.weights = {*whole};
      return std::nullopt;
    }
    if (const auto index = lookup(form + ".index.json")) {
      for (const std::string& name : shard_names(*index, family.part)) {
        const auto shard = lookup(name);
        if (!shard) return "the shard " + name;
        files.weights.push_back(*shard);
      }
      return std::nullopt;
    }
  }
  return "model.safetensors or pytorch_model.bin";
}

ModelFiles locate_on_disk(const fs::path& path) {
  ModelFiles files;
  files.name = path.string();
  if (!fs::is_directory(path)) {
    const std::string extension = extension_of(path);
    if (extension == ".safetensors" || extension == ".bin" || extension == ".json") {
      throw InputError("{} is part of a checkpoint. Give its folder as the model.", path.string());
    }
    files.weights = {path};
    return files;
  }
  const auto missing = collect(files, [&](const std::string& name) {
    return fs::exists(path / name) ? std::optional(path / name) : std::nullopt;
  });
  if (missing) throw InputError("the checkpoint {} lacks {}.", path.string(), *missing);
  return files;
}

ModelFiles locate_on_hub(const std::string& id, const std::string& revision, Download download) {
  HubRepository repository(HubRepository::Kind::model, id, revision);
  ModelFiles files;
  files.name = id;
  // A cached model is used as it is, so that a sweep's revision cannot change midway.
  const bool use_cache = download != Download::always || HubRepository::offline();
  if (!use_cache || collect(files, [&](auto& name) { return repository.cached(name); })) {
    const bool weights = download != Download::settings;
    // A model that mgc cannot run is refused from its config, before gigabytes are downloaded.
    if (const auto missing = collect(
            files, [&](auto& name) { return repository.download(name); }, weights,
            [&] { open_model(files); })) {
      throw InputError("the model {} (revision {}) is not on the hub, or lacks {}.", id, revision,
                       *missing);
    }
    if (weights) repository.record_revision();
  }
  files.revision = repository.commit();
  return files;
}

struct HubName {
  std::string id;
  std::string revision;
  bool is_short = false;
};

// Nothing for a model on disk.
std::optional<HubName> parse_hub_name(const std::string& model) {
  const size_t at = model.find('@');
  const std::string name = model.substr(0, at);
  const auto known = short_names.find(lower(name));
  const bool is_short = known != short_names.end();
  // An output folder named after the model must not hide it.
  if (fs::exists(is_short ? fs::path(model) / "config.json" : fs::path(model))) return std::nullopt;
  return HubName{is_short ? known->second : name,
                 at == std::string::npos ? "main" : model.substr(at + 1), is_short};
}

}  // namespace

const std::vector<KnownModel>& known_models() {
  static const std::vector<KnownModel> models{
#include "models.inc"  // configs/models.csv
  };
  return models;
}

std::string canonical_model_name(const std::string& model) {
  const std::optional<HubName> hub = parse_hub_name(model);
  if (!hub) return (fs::path(model) / "").lexically_normal().parent_path();
  return hub->revision == "main" ? hub->id : fmt::format("{}@{}", hub->id, hub->revision);
}

ModelFiles locate_model(const std::string& model, Download download) {
  if (std::shared_ptr<Plugin> plugin = find_plugin(model))
    return {.name = model, .plugin = std::move(plugin)};
  const std::optional<HubName> hub = parse_hub_name(model);
  if (!hub) return locate_on_disk(model);
  const auto& [name, revision, is_short] = *hub;
  if (is_short) return locate_on_hub(name, revision, download);
  if (HubRepository::is_valid_id(name) && extension_of(name) != ".pt") {
    try {
      return locate_on_hub(name, revision, download);
    } catch (const InputError& error) {
      throw InputError("there is no folder {}, and {}", model, error.what());
    }
  }
  throw InputError(
      "the model {} is not a file, a folder, a hub id (owner/name) or a short name. The "
      "short names are {}.{}",
      model, list_names(short_names), did_you_mean(name, names_in(short_names)));
}

}  // namespace mgc
