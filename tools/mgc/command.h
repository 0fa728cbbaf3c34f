#pragma once

#include "mgc/io/csv.h"
#include "mgc/nn/device.h"
#include "mgc/settings/setting.h"

// In the order of the help. Each is a function NAME_command.
// clang-format off
#define MGC_COMMANDS(X) \
  X(probe) X(embed) X(run) X(resample) X(extract) X(train) X(aggregate) X(sweep) X(check) \
  X(report) X(compare) X(audit) X(predict) X(export) X(fetch) X(synth) X(info) X(selftest) X(completion)
// clang-format on

namespace mgc::cli {

/// Ends `check` or `selftest` with the exit code 1.
class CheckFailed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Which of --threads and --device a command takes.
enum class Compute { none, threads, device };

/// What a command line or a Python call gives, by the options' keys. `config` names a config file.
using Arguments = std::map<std::string, Row>;

inline bool is_list(const Option& option) {
  return std::holds_alternative<Row*>(option.value);
}

/// A subcommand's function first adds its options to this and calls `parse`.
struct Command {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  void add(const Options& more) { options.insert(options.end(), more.begin(), more.end()); }
  /// The flags of the `wanted` settings, which write to `experiment`. The data is an argument.
  void add(Experiment& experiment, const std::function<bool(const Setting&)>& wanted);
  /// Fills in the options. If it returns false, the command was only asked what it takes.
  [[nodiscard]] bool parse(std::string what, std::string how, Compute compute = Compute::none);

  /// For `on_parse`: gives the options their values, and sets `config`.
  void fill(const Arguments& arguments);
  /// Calls the function of this name.
  void execute();

  /// Selects --device, or one of its list, and says which it took.
  [[nodiscard]] static nn::Device start(const std::string& device,
                                        const std::string& precision = "exact");
  /// Prints `data` with --json, and `text` otherwise.
  void print(const Json& data, const std::string& text) const;

  std::string name;
  /// What `parse` does.
  std::function<bool(Command&)> on_parse;
  std::string summary;
  std::string example;
  Options options;
  /// The resolved value of every option.
  Json config;
  std::string device = "auto";
  int threads = 0;
  bool json = false;
  /// Whether the caller reads the results from their folder, so that nothing is printed.
  bool is_quiet = false;
};

#define MGC_DECLARE(name) void name##_command(Command& command);
MGC_COMMANDS(MGC_DECLARE)
#undef MGC_DECLARE

/// Shows each command with its options, none of which is filled in.
void describe_commands(const std::function<void(const Command&)>& show);

/// Makes SIGTERM and SIGINT stop mgc at once and leave no unfinished file. Every finished file is
/// whole, so there is nothing else to wait for.
void handle_signals();

/// "mgc 0.1.0 (LibTorch 2.15.0, CUDA 13.2)"
std::string version_line();

/// Parses the command line and the config file that it names, and runs the chosen command.
/// Returns the exit code.
int dispatch(int argc, char** argv);

}  // namespace mgc::cli
