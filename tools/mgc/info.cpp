#include "command.h"
#include "mgc/core/allocation.h"
#include "mgc/encoders/model_files.h"
#include "mgc/experiment/results.h"
#include "mgc/io/hub.h"
#include "presets.h"

namespace mgc::cli {

void info_command(Command& command) {
  if (!command.parse(
          "Show the versions, devices, instruction sets, presets, models and cached downloads",
          "mgc info --json"))
    return;
  const Row instruction_sets = nn::instruction_sets();
  nn::Device device = nn::select_device("auto");
  device.precision = nn::Precision::fast;
  const Environment machine = Environment::of(device);
  const Row devices = nn::usable_devices();
  const Row presets = preset_names("", ".json");
  const std::string cache = HubRepository::cache_folder();
  const std::map<std::string, uint64_t> cached = HubRepository::cache_sizes();
  uint64_t total = 0;
  for (const auto& [repository, bytes] : cached) total += bytes;
  Json info = machine;
  info.update({{"cuda", nn::cuda_version()},
               {"devices", devices},
               {"instruction_sets", instruction_sets},
               {"memory_bytes", memory_limit()},
               {"presets", presets},
               {"presets_folder", presets_folder()},
               {"cache", {{"folder", cache}, {"bytes", total}, {"repositories", cached}}}});
  for (const auto& [name, id, licence] : known_models())
    info["models"].push_back({{"name", name}, {"hub_id", id}, {"licence", licence}});
  std::string text;
  const auto add = [&](const char* title, const auto& value) {
    text += fmt::format("{:<18}{}\n", title, value);
  };
  const auto listed = [](const Row& names) {
    return names.empty() ? "none" : list_some(names, 100);
  };
  add("Version", version_line());
  add("System", machine.system);
  add("Processor", machine.processor);
  add("Threads", machine.threads);
  add("Memory", format_bytes(memory_limit()));
  add("Instruction sets", listed(instruction_sets));
  add("Kernels", fmt::format("{}; fast goes down to {}", machine.kernels, machine.arithmetic));
  add("Devices", fmt::format("{}; auto takes {}", listed(devices), machine.device));
  add("Presets", fmt::format("{} in {}", listed(presets), presets_folder().string()));
  for (const char* title = "Models"; const auto& [name, id, licence] : known_models()) {
    const bool restricts = licence.contains("-NC");
    add(std::exchange(title, ""),
        fmt::format("{:<37}{}{}", name, licence, restricts ? ", no commercial use" : ""));
  }
  add("Downloads", fmt::format("{} in {}", format_bytes(total), cache));
  for (const auto& [name, bytes] : cached)
    add("", fmt::format("{}: {}", name, format_bytes(bytes)));
  command.print(info, text);
}

}  // namespace mgc::cli
