#include "command.h"

#include <sys/resource.h>

#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"

namespace mgc::cli {
namespace {

using Entry = std::pair<std::string, void (*)(Command&)>;
#define MGC_ENTRY(name) {#name, name##_command},
const std::vector<Entry> commands{MGC_COMMANDS(MGC_ENTRY)};
#undef MGC_ENTRY

}  // namespace

void describe_commands(const std::function<void(const Command&)>& show) {
  const auto only_show = [&](const Command& described) {
    show(described);
    return false;
  };
  for (const auto& [name, function] : commands) Command{name, only_show}.execute();
}

void Command::execute() {
  std::ranges::find(commands, name, &Entry::first)->second(*this);
}

void Command::add(Experiment& experiment, const std::function<bool(const Setting&)>& wanted) {
  for (const Setting& setting : all_settings()) {
    if (!wanted(setting)) continue;
    Option& option = options.emplace_back(setting.bind(experiment));
    if (setting.key == "data") option.name = "data";
    option.required = setting.key == "data" || setting.key == "model";
  }
}

bool Command::parse(std::string what, std::string how, Compute compute) {
  summary = std::move(what);
  example = std::move(how);
  if (compute == Compute::device)
    add({{"--device", &device, "auto, cpu, cuda or cuda:N; a sweep takes a list"}});
  if (compute != Compute::none)
    add({{"--threads",
          &threads,
          "CPU threads; 0 takes all that the process may use",
          false,
          {{0, 4096}}}});
  add({{"--json", &json, "Print the result as JSON"}});
  if (!on_parse(*this)) return false;
  set_thread_count(threads > 0 ? threads : cpu_allowance().value_or(0));
  return true;
}

nn::Device Command::start(const std::string& device, const std::string& precision) {
  // Extraction has a file open for each layer of each track in progress.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  nn::Device chosen = nn::select_device(device);
  chosen.precision = nn::precision_named(precision);
  log_info("device: {} ({} kernels{}, {})", chosen.name(), nn::kernel_set(chosen),
           precision == "fast" ? " down to " + nn::lowest_precision(chosen) : "",
           count_of(static_cast<size_t>(thread_count()), "thread"));
  return chosen;
}

void Command::print(const Json& data, const std::string& text) const {
  if (!is_quiet) fmt::print("{}", json ? to_text(data) : text);
}

}  // namespace mgc::cli
