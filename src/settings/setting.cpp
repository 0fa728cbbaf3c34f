#include "mgc/settings/setting.h"

#include <algorithm>
#include <set>

namespace mgc {
namespace {

using Input = Setting::Input;
using Commas = Setting::Commas;

Setting row(const char* name, bool is_for_adam, Setting setting) {
  if (setting.key.empty()) setting.key = name;
  setting.is_for_adam = is_for_adam;
  return setting;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
AdamSettings HeadSettings::over(AdamSettings own) const {
#define MGC_ROW(stage, type, name, ...) own.name = name.value_or(own.name);
  MGC_ADAM_SETTINGS(MGC_ROW)
#undef MGC_ROW
  return own;
}

void HeadSettings::set(const std::optional<AdamSettings>& adam) {
#define MGC_ROW(stage, type, name, ...) name = adam ? std::optional(adam->name) : std::nullopt;
  MGC_ADAM_SETTINGS(MGC_ROW)
#undef MGC_ROW
}

const std::vector<Setting>& all_settings() {
#define MGC_ROW(group, adam, its_stage, type, name, fallback, its_help, ...)          \
  row(#name, adam,                                                                    \
      {.stage = Stage::its_stage,                                                     \
       .field = [](Experiment& whole) -> Option::Value { return &whole.group.name; }, \
       .help = its_help,                                                              \
       __VA_ARGS__}),
#define MGC_DATA(...) MGC_ROW(data, false, __VA_ARGS__)
#define MGC_FEATURE(...) MGC_ROW(features, false, __VA_ARGS__)
#define MGC_HEAD(...) MGC_ROW(head, false, __VA_ARGS__)
#define MGC_ADAM(...) MGC_ROW(head, true, __VA_ARGS__)
#define MGC_PROTOCOL(...) MGC_ROW(protocol, false, __VA_ARGS__)
  static const std::vector<Setting> settings{
      MGC_DATA_SETTINGS(MGC_DATA) MGC_FEATURE_SETTINGS(MGC_FEATURE) MGC_HEAD_SETTINGS(MGC_HEAD)
          MGC_ADAM_SETTINGS(MGC_ADAM) MGC_PROTOCOL_SETTINGS(MGC_PROTOCOL)};
  return settings;
}
// NOLINTEND(bugprone-macro-parentheses)

const Setting& setting_named(std::string_view key) {
  const std::vector<Setting>& settings = all_settings();
  return settings.at(std::ranges::find(settings, key, &Setting::key) - settings.begin());
}

Option Setting::bind(Experiment& experiment) const {
  return {.name = flag_of(key),
          .value = field(experiment),
          .help = help,
          .range = range,
          .choices = choices,
          .alias = flag_of(alias),
          .adds_up = commas == Commas::repeated || commas == Commas::list};
}

Json Setting::get(const Experiment& experiment) const {
  if (!applies_to(experiment)) return nullptr;
  return value_of({.value = field(const_cast<Experiment&>(experiment))});  // which only reads
}

void Setting::set(Experiment& experiment, const Json& value, const std::string& source) const {
  if (!value.is_null()) assign(bind(experiment), plain_text(value), source);
}

Json values_of(const Experiment& experiment, const std::function<bool(const Setting&)>& wanted) {
  Json values = Json::object();
  for (const Setting& setting : all_settings()) {
    if (setting.applies_to(experiment) && wanted(setting))
      values[setting.key] = setting.get(experiment);
  }
  return values;
}

std::vector<const Setting*> varying_among(const std::vector<const Experiment*>& experiments) {
  std::vector<const Setting*> varying;
  for (const Setting& setting : all_settings()) {
    std::set<Json> values{nullptr};
    for (const Experiment* experiment : experiments) values.insert(setting.get(*experiment));
    if (values.size() > 2) varying.push_back(&setting);
  }
  return varying;
}

// `train` calls its data `features`.
Json config_of(const Experiment& experiment) {
  Json config = values_of(experiment, [](const Setting& setting) { return setting.key != "data"; });
  config[experiment.reads_audio() ? "data" : "features"] = experiment.data.path;
  return config;
}

Experiment experiment_from(const Json& values, const std::string& source) {
  Experiment experiment;
  if (values.value("features", Json()).is_string()) experiment.data.path = values["features"];
  for (const Setting& setting : all_settings()) {
    if (const auto value = values.find(setting.key); value != values.end())
      setting.set(experiment, *value, fmt::format("{} in {}", setting.key, source));
  }
  return experiment;
}

Json describe_head(const Experiment& experiment) {
  Json json = values_of(experiment, [](const Setting& setting) {
    return setting.stage == Stage::head && !setting.is_for_adam && setting.key != "layers";
  });
  json["head_settings"] = values_of(experiment, &Setting::is_for_adam);
  json["precision"] = experiment.features.precision;
  return json;
}

}  // namespace mgc
