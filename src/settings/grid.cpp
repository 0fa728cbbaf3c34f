#include "mgc/core/registry.h"
#include "mgc/settings/setting.h"

namespace mgc {
namespace {

constexpr size_t combination_limit = 10'000;

// The values that a sweep tries in turn.
Json alternatives(const Setting& setting, const RawValue& list) {
  using Commas = Setting::Commas;
  const Json& given = list.value;
  if (list.from_flag) {
    const std::string text = plain_text(given);
    std::error_code too_long;
    if (setting.commas == Commas::list || setting.commas == Commas::text ||
        fs::exists(text, too_long))
      return Json::array({text});
    Json items = Json::array();
    for (const std::string& item : split(text, ',')) items.push_back(trim(item));
    return items;
  }
  const bool is_one_list = setting.commas == Commas::list && given.is_array() &&
                           (given.empty() || !given.front().is_array());
  return given.is_array() && !is_one_list ? given : Json::array({given});
}

}  // namespace

Json Grid::models() const {
  const auto list = lists.find("model");
  if (list == lists.end() || list->second.value.empty() || plain_text(list->second.value).empty()) {
    throw InputError(
        "the sweep has no models. Give a config or a preset such as table1, or --model, which for "
        "a table of features is `table`.");
  }
  const std::string& source = list->second.source;
  std::map<std::string, std::string> keys{{"name", "name"}};
  for (const Setting& setting : all_settings()) {
    for (const std::string& key : {setting.key, setting.alias, setting.plural}) {
      if (!key.empty()) keys[key] = setting.key;
    }
  }
  Json models = Json::array();
  for (const Json& given : alternatives(setting_named("model"), list->second)) {
    const Json object = given.is_object() ? given : Json{{"model", given}};
    Json& model = models.emplace_back(Json::object());
    for (const auto& [typed, value] : object.items()) {
      const auto key = keys.find(key_of(typed));
      if (key == keys.end()) {
        throw InputError("one of the {} has the key \"{}\". A model's keys are {}.{}", source,
                         typed, list_names(keys), did_you_mean(typed, names_in(keys)));
      }
      const auto shared = lists.find(key->second);
      if (!value.is_null() &&
          (shared == lists.end() || shared == list || !shared->second.from_flag))
        model[key->second] = value;
    }
    if (!model["model"].is_string() || plain_text(model["model"]).empty()) {
      throw InputError(
          "each of the {} must be a model, or an object with one \"model\"; {} is not.", source,
          given.dump());
    }
  }
  return models;
}

Json Grid::config() const {
  Json config;
  for (const auto& [key, list] : lists) {
    const Setting& setting = setting_named(key);
    Json& values = config[key] = list.from_flag ? Json::array() : list.value;
    if (!list.from_flag) continue;
    Experiment typed;
    for (const Json& value : alternatives(setting, list)) {
      setting.set(typed, value, list.source);
      values.push_back(value_of(setting.bind(typed)));
    }
    if (values.size() == 1) values = Json(values[0]);
  }
  config["model"] = models();
  return config;
}

std::vector<Experiment> Grid::expand() const {
  // From the setting that varies slowest. A head's splits and seeds come before its details.
  std::vector<Setting> settings = all_settings();
  std::ranges::stable_sort(settings, {}, [](const Setting& setting) {
    static const std::map<std::string, int> places{{"head", 0},     {"layers", 0}, {"split", 1},
                                                   {"validate", 1}, {"seed", 1},   {"augment", 3},
                                                   {"precision", 4}};
    return places.contains(setting.key)   ? places.at(setting.key)
           : setting.stage == Stage::head ? 2
                                          : 0;
  });
  std::vector<Experiment> all;
  for (const Json& model : models()) {
    std::vector<Experiment> own{
        {.name = std::string(trim(plain_text(model.value("name", Json()))))}};
    for (const Setting& setting : settings) {
      RawValue list = lists.contains(setting.key) ? lists.at(setting.key) : RawValue();
      if (model.contains(setting.key)) {
        list = {model[setting.key], fmt::format("{} of {} among the {}", setting.key,
                                                plain_text(model.value("name", model["model"])),
                                                lists.at("model").source)};
      }
      const Json values = alternatives(setting, list);
      if (values.empty()) throw InputError("{} is an empty list.", list.source);
      if (all.size() + own.size() * values.size() > combination_limit) {
        throw InputError("the sweep has over {} combinations of settings. Divide it into several.",
                         combination_limit);
      }
      for (const Experiment& partial : std::exchange(own, {})) {
        for (const Json& value : values) setting.set(own.emplace_back(partial), value, list.source);
      }
    }
    for (Experiment& experiment : own) {
      if (experiment.features.model == table_model) experiment.features.model.clear();
      all.push_back(std::move(experiment));
    }
  }
  return all;
}

}  // namespace mgc
