// From config files and arguments to a command's options.

#include "command.h"
#include "mgc/core/registry.h"
#include "presets.h"

namespace mgc::cli {
namespace {

void apply_config_file(const Command& command, const std::string& path) {
  const Json file = read_json(path, stored_json_limit);
  // A run's results.json repeats the run.
  const Json& config = file.contains("results") && file.contains("config") ? file["config"] : file;
  std::map<std::string, const Option*> options;
  for (const Option& option : command.options) {
    if (!option.is_config) options[key_of(option.name)] = &option;
    if (!option.alias.empty()) options[key_of(option.alias)] = &option;
  }
  std::map<const Option*, std::string> given;
  for (const auto& [key, value] : config.items()) {
    const auto option = options.find(key_of(key));
    if (option == options.end()) {
      throw InputError("{} has the key \"{}\", which mgc {} does not know. Its keys are {}.{}",
                       path, key, command.name, list_names(options),
                       did_you_mean(key, names_in(options)));
    }
    if (value.is_null()) continue;
    if (const auto [earlier, added] = given.emplace(option->second, key); !added)
      throw InputError("{} has both \"{}\" and \"{}\". Keep one.", path, earlier->second, key);
    const std::string source = fmt::format("{} in {}", key, path);
    if (RawValue* const* raw = std::get_if<RawValue*>(&option->second->value)) {
      **raw = {value, source, false, (*raw)->is_switch};
    } else if (is_list(*option->second)) {
      for (const Json& item : value) assign(*option->second, plain_text(item), source);
    } else {
      assign(*option->second, plain_text(value), source);
    }
  }
}

}  // namespace

void Command::fill(const Arguments& arguments) {
  for (const Option& option : options) {
    if (option.is_config && arguments.contains(key_of(option.name)))
      apply_config_file(*this, find_preset(arguments.at(key_of(option.name)).at(0), "", ".json"));
  }
  if (arguments.contains("config")) apply_config_file(*this, arguments.at("config").at(0));
  config = Json::object();
  for (const Option& option : options) {
    const std::string key = key_of(option.name);
    if (arguments.contains(key) && is_list(option)) {
      *std::get<Row*>(option.value) = arguments.at(key);
    } else if (arguments.contains(key)) {
      assign(option, plain_text(arguments.at(key)), option.name);
    }
    if (option.required && plain_text(value_of(option)).empty())
      throw InputError("mgc {} needs {}. For example:\n  {}", name, option.name, example);
    if (!option.is_config) config[key] = value_of(option);
  }
}

}  // namespace mgc::cli
