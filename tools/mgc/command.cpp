#include "command.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "mgc/core/log.h"
#include "mgc/core/registry.h"

namespace mgc::cli {
namespace {

constexpr int exit_bad_input = 2;
constexpr int exit_failure = 3;

// "--batch-size" and "batch-size" are both the key "batch_size".
std::string key_of(std::string name) {
  name.erase(0, name.find_first_not_of('-'));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

Json value_of(const Option& option) {
  return std::visit([](const auto* value) { return Json(*value); }, option.value);
}

// Flags and config files both come through here, as text.
void assign(const Option& option, const std::string& text, const std::string& source) {
  const auto refuse = [&](const std::string& expected) {
    throw InputError("{} must be {}, not \"{}\".", source, expected, text);
  };
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, std::string>) {
          if (!option.choices.empty() && text != *value &&
              std::ranges::count(option.choices, text) == 0) {
            refuse(fmt::format("{}", fmt::join(option.choices, " or ")));
          }
          *value = text;
        } else if constexpr (std::is_same_v<T, bool>) {
          if (text != "true" && text != "false") refuse("true or false");
          *value = text == "true";
        } else {
          const std::optional<T> number = parse_number<T>(text);
          const auto [least, most] = option.range.value_or(std::pair{0.0, 1e15});
          if (!number ||
              !(static_cast<double>(*number) >= least && static_cast<double>(*number) <= most)) {
            refuse(fmt::format("a {} from {} to {}",
                               std::is_integral_v<T> ? "whole number" : "number", least, most));
          }
          *value = number.value_or(0);
        }
      },
      option.value);
}

// A list, as in "layers": [2, "final"], reads like the flag's 2,final.
std::string text_of(const Json& value) {
  if (value.is_string()) return value;
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return fmt::format("{}", fmt::join(items, ","));
}

void apply_config_file(const Command& command, const std::string& path) {
  const Json file = read_json(path);
  // A run's results.json repeats the run.
  const Json& config = file.contains("results") && file.contains("config") ? file["config"] : file;
  std::map<std::string, const Option*> options;
  for (const Option& option : command.options) options[key_of(option.name)] = &option;
  for (const auto& [key, value] : config.items()) {
    const auto option = options.find(key_of(key));
    if (option == options.end()) {
      throw InputError("{} has the key \"{}\", which mgc {} does not know. Its keys are {}.", path,
                       key, command.name, list_names(options));
    }
    if (!value.is_null())
      assign(*option->second, text_of(value), fmt::format("{} in {}", key, path));
  }
}

CLI::App* declare(CLI::App& app, const Command& command) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  parser->footer("Example:\n  " + command.example);
  for (const Option& option : command.options) {
    if (std::holds_alternative<bool*>(option.value)) {
      parser->add_flag(option.name)->description(option.help);
      continue;
    }
    const std::string fallback = text_of(value_of(option));

    const std::string remark = option.required     ? " (required)"
                               : !fallback.empty() ? fmt::format(" [{}]", fallback)
                                                   : "";
    parser->add_option(option.name)
        ->description(option.help + remark)
        ->type_name(std::holds_alternative<std::string*>(option.value) ? "TEXT" : "N");
  }
  parser->add_option("--config")
      ->description("A JSON file with any of these settings; flags win")
      ->type_name("FILE");
  for (CLI::Option* option : parser->get_options()) option->take_last();
  return parser;
}

Json resolve(const Command& command, const CLI::App& parser) {
  if (parser.count("--config") > 0)
    apply_config_file(command, parser.get_option("--config")->results().back());
  Json config = Json::object();
  for (const Option& option : command.options) {
    const CLI::Option& given = *parser.get_option(option.name);
    if (given.count() > 0) {
      const bool flag = std::holds_alternative<bool*>(option.value);
      assign(option, flag ? Json(given.as<bool>()).dump() : given.results().back(), option.name);
    }
    if (option.required && text_of(value_of(option)).empty()) {
      throw InputError("mgc {} needs {}. For example:\n  {}", command.name, option.name,
                       command.example);
    }
    config[key_of(option.name)] = value_of(option);
  }
  return config;
}

}  // namespace

int dispatch(int argc, char** argv, const std::vector<std::unique_ptr<Command>>& commands) {
  CLI::App app("mgc benchmarks audio models on music genre classification.", "mgc");
  try {
    app.set_version_flag("--version", "mgc " MGC_VERSION);
    app.require_subcommand(0, 1);
    std::map<CLI::App*, Command*> parsers;
    for (const auto& command : commands) parsers[declare(app, *command)] = command.get();
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return exit_bad_input;
    }
    CLI::App* chosen = app.get_subcommands().front();
    parsers[chosen]->run(resolve(*parsers[chosen], *chosen));
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    log_message(LogLevel::error, fmt::format("{}. See --help.", error.what()));
    return exit_bad_input;
  } catch (const InputError& error) {
    log_message(LogLevel::error, error.what());
    return exit_bad_input;
  } catch (const std::exception& error) {
    // LibTorch appends a backtrace.
    const std::string_view message = error.what();
    log_message(LogLevel::error, message.substr(0, message.find("\nException raised from")));
    return exit_failure;
  }
}

}  // namespace mgc::cli
