#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mgc/io/json.h"

namespace mgc::cli {

/// One setting of a command: a flag or a positional argument, and a key of its config file.
struct Option {
  /// "--batch-size", or "data" for a positional argument.
  std::string name;
  /// Holds the default, and receives the value.
  std::variant<std::string*, int*, uint64_t*, double*, bool*> value;
  std::string help;
  bool required = false;
  /// The least and the most that a number may be.
  std::optional<std::pair<double, double>> range;
  std::vector<std::string> choices;
};

/// A subcommand. Its options point into the object, which therefore stays where it is.
class Command {
 public:
  virtual ~Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  /// `config` holds the resolved value of every option.
  virtual void run(const Json& config) = 0;

  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;

 protected:
  Command() = default;
};

/// Parses the command line and the config file that it names, and runs the chosen command.
/// Returns the exit code.
int dispatch(int argc, char** argv, const std::vector<std::unique_ptr<Command>>& commands);

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_resample_command();
std::unique_ptr<Command> make_extract_command();
std::unique_ptr<Command> make_train_command();
std::unique_ptr<Command> make_aggregate_command();
std::unique_ptr<Command> make_fetch_command();
std::unique_ptr<Command> make_synth_command();

}  // namespace mgc::cli
