#include "mgc/eval/votes.h"
#include "mgc/io/outputs.h"
#include "mgc/settings/setting.h"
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

void decision_fields(auto& io, SavedModel& model) {
  io("classes", model.classes);
  io("rule", model.rule);
  io("temperature", model.temperature);
  io("features", model.features);
  io("model", model.features.model);
}

SavedModel read_model_file(const fs::path& path) {
  if (!is_model_file(path))
    throw InputError(
        "{} is not a model that `mgc export` wrote, or is cut short. The model or the run comes "
        "first, and then the audio.",
        path.string());
  const SafetensorsFile file(path);
  const Json json = parse_json(file.metadata(description_key), path.string());
  const StoredTensors tensors = read_safetensors(file);
  SavedModel model{.source = path};
  interpret_json(path.string(), [&] {
    require_format(json.at("format"), model_format, path.string());
    const FieldReader io{json};
    decision_fields(io, model);
    Json settings = json.value("head_settings", Json::object());
    settings.update(json);
    model.experiment = experiment_from(settings, path);
    io("layer", model.experiment.features.layers);
    const auto heads = json.at("heads").get<size_t>();
    if (heads < 1 || heads > fold_limit)
      throw InputError("{} is damaged: it has {} heads.", path.string(), heads);
    for (size_t index = 0; index < heads; ++index)
      model.heads.push_back(part_of(tensors, head_prefix(index)));
  });
  return model;
}

}  // namespace

Json SavedModel::description() const {
  Json json = describe_head(experiment);
  json.update({{"format", model_format},
               {"mgc", MGC_VERSION},
               {"heads", heads.size()},
               {"layer", experiment.features.layers},
               {"multi_label", experiment.data.multi_label}});
  FieldWriter io{json};
  decision_fields(io, const_cast<SavedModel&>(*this));
  return json;
}

void SavedModel::write(const fs::path& path) const {
  StoredTensors tensors;
  for (size_t index = 0; index < heads.size(); ++index)
    add_state(tensors, head_prefix(index), StoredTensors(heads[index]));
  write_safetensors(
      path, tensors,
      {{"mgc_format", std::to_string(model_format)}, {description_key, description().dump()}});
}

SavedModel open_saved_model(const fs::path& path, const ModelChoice& choice) {
  if (!fs::exists(path)) throw InputError("{} does not exist.", path.string());
  if (fs::is_directory(path)) {
    const ChosenResult chosen = choose_result(path, choice);
    SavedModel model = model_of(chosen);
    for (const FoldResult& fold : chosen.folds) add_head(model, chosen.folder / fold.folder);
    return model;
  }
  SavedModel model = read_model_file(path);
  if (!choice.layer.empty() || !choice.only.empty() || choice.fold > 0)
    throw InputError("--layer, --only and --fold choose from a run, and {} holds one model.",
                     path.string());
  if (!choice.rule.empty()) model.rule = select_rule(choice.rule).name;
  return model;
}

void require_replaceable_model(const fs::path& path) {
  require_replaceable(path, {"a model", is_model_file});
  require_extension(path, {".mgc", ".safetensors"});
}

}  // namespace mgc
