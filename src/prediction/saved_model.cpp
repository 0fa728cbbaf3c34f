#include "mgc/eval/votes.h"
#include "mgc/io/outputs.h"
#include "prediction/from_run.h"

namespace mgc {
namespace {

constexpr int model_format = 1;
const std::string description_key = "mgc_model";

std::string head_prefix(size_t index) {
  return fmt::format("head.{}.", index);
}

bool is_model_file(const fs::path& path) {
  try {
    return !SafetensorsFile(path).metadata(description_key).empty();
  } catch (const InputError&) {
    return false;
  }
}

SavedModel read_model_file(const fs::path& path) {
  if (!is_model_file(path))
    throw InputError(
        "{} is not a model that `mgc export` wrote, or is cut short. The model or the run comes "
        "first, and then the audio.",
        path.string());
  const SafetensorsFile file(path);
  SavedModel model{parse_json(file.metadata(description_key), path.string()), {}, path.string()};
  const StoredTensors tensors = read_safetensors(file);
  interpret_json(path.string(), [&] {
    require_format(model.description.at("format"), model_format, path.string());
    const auto heads = model.description.at("heads").get<size_t>();
    if (heads < 1 || heads > 1000)
      throw InputError("{} is damaged: it has {} heads.", path.string(), heads);
    for (size_t index = 0; index < heads; ++index)
      model.heads.push_back(part_of(tensors, head_prefix(index)));
  });
  return model;
}

}  // namespace

TrainingSettings SavedModel::settings() const {
  TrainingSettings settings{.head = {description.at("head")}};
  if (const Json adam = description.value("head_settings", Json::object());
      adam.value("epochs", Json()).is_number()) {
    settings.head = {settings.head.name,          adam.at("epochs"),
                     adam.at("patience"),         adam.at("batch_size"),
                     adam.at("learning_rate"),    adam.at("dropout"),
                     adam.value("epoch_size", 0), adam.value("double_softmax", false)};
  }
  settings.pool = description.value("pool", settings.pool);
  settings.pieces = description.value("pieces", settings.pieces);
  if (settings.pieces < 1 || settings.pieces > 10'000 || settings.head.batch_size.value_or(1) < 1)
    throw InputError("{} is damaged: its settings are out of range.", source);
  return settings;
}

void SavedModel::write(const fs::path& path) const {
  StoredTensors tensors;
  for (size_t index = 0; index < heads.size(); ++index)
    add_state(tensors, head_prefix(index), StoredTensors(heads[index]));
  Json whole = description;
  whole.update({{"format", model_format}, {"heads", heads.size()}});
  write_safetensors(
      path, tensors,
      {{"mgc_format", std::to_string(model_format)}, {description_key, whole.dump()}});
}

SavedModel open_saved_model(const fs::path& path, const ModelChoice& choice) {
  if (!fs::exists(path)) throw InputError("{} does not exist.", path.string());
  if (fs::is_directory(path)) return model_of(choose_entry(path, choice));
  SavedModel model = read_model_file(path);
  if (!choice.layer.empty() || !choice.only.empty() || choice.fold > 0)
    throw InputError("--layer, --only and --fold choose from a run, and {} holds one model.",
                     path.string());
  if (!choice.rule.empty()) model.description["rule"] = select_rule(choice.rule).name;
  return model;
}

void require_replaceable_model(const fs::path& path) {
  require_replaceable(path, {"a model", is_model_file});
  require_extension(path, {".mgc", ".safetensors"});
}

}  // namespace mgc
