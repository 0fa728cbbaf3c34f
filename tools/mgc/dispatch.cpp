// From the command line and config files to a command.

#include <CLI/CLI.hpp>

#include "command.h"
#include "mgc/core/log.h"
#include "mgc/core/registry.h"

namespace mgc::cli {
namespace {

constexpr int exit_check_failed = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_failure = 3;

void declare(CLI::App& app, const Command& command) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  parser->footer("Example:\n  " + command.example);
  for (const Option& option : command.options) {
    if (is_switch(option)) {
      parser->add_flag(option.name)->description(option.help)->take_last();
      continue;
    }
    const std::string fallback = plain_text(value_of(option));
    const std::string remark = option.required     ? " (required)"
                               : !fallback.empty() ? fmt::format(" [{}]", fallback)
                                                   : "";
    CLI::Option* added =
        parser->add_option(option.alias.empty() ? option.name : option.name + "," + option.alias);
    added->description(option.help + remark)
        ->type_name(std::holds_alternative<RawValue*>(option.value)                         ? "LIST"
                    : std::holds_alternative<std::string*>(option.value) || is_list(option) ? "TEXT"
                                                                                            : "N");
    option.adds_up || is_list(option) ? added->take_all() : added->take_last();
    if (is_list(option)) added->expected(1, -1)->allow_extra_args();
  }
  parser->add_option("--config")
      ->description("A JSON file with any of these settings; flags win")
      ->type_name("FILE")
      ->take_last();
}

Arguments arguments_of(const Command& command, const CLI::App& parser) {
  Arguments arguments;
  if (parser.count("--config") > 0)
    arguments["config"] = {parser.get_option("--config")->results().back()};
  for (const Option& option : command.options) {
    const CLI::Option& given = *parser.get_option(option.name);
    if (given.count() == 0) continue;
    arguments[key_of(option.name)] = is_switch(option) ? Row{Json(given.as<bool>()).dump()}
                                     : option.adds_up || is_list(option)
                                         ? given.results()
                                         : Row{given.results().back()};
  }
  return arguments;
}

// For the first argument that nothing took.
std::string suggest_argument(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::vector<std::string> left = app.remaining(/*recurse=*/true);
  std::vector<std::string> names;
  for (const CLI::App* command :
       app.get_subcommands([&](const CLI::App*) { return chosen.empty(); }))
    names.push_back(command->get_name());
  for (const CLI::Option* option : (chosen.empty() ? app : *chosen[0]).get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return left.empty() ? "" : did_you_mean(left[0].substr(0, left[0].find('=')), names);
}

}  // namespace

std::string version_line() {
  return fmt::format("mgc {} (LibTorch {}, CUDA {})", MGC_VERSION, nn::libtorch_version(),
                     nn::cuda_version());
}

int dispatch(int argc, char** argv) {
  CLI::App app("mgc benchmarks audio models on music genre classification.", "mgc");
  try {
    app.set_version_flag("--version", version_line());
    app.require_subcommand(0, 1);
    describe_commands([&](const Command& command) { declare(app, command); });
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return exit_bad_input;
    }
    const CLI::App& chosen = *app.get_subcommands().front();
    Command command{chosen.get_name(), [&](Command& own) {
                      own.fill(arguments_of(own, chosen));
                      return true;
                    }};
    command.execute();
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    log_message(LogLevel::error,
                fmt::format("{}.{} See --help.", error.what(), suggest_argument(app)));
    return exit_bad_input;
  } catch (const CheckFailed& failure) {
    std::fflush(stdout);
    log_message(LogLevel::error, failure.what());
    return exit_check_failed;
  } catch (const InputError& error) {
    log_message(LogLevel::error, error.what());
    return exit_bad_input;
  } catch (const std::exception& error) {
    log_message(LogLevel::error, message_of(error));
    return exit_failure;
  }
}

}  // namespace mgc::cli
