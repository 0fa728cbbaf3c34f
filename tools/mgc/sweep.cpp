#include "mgc/report/summary.h"
#include "mgc/report/tables.h"
#include "shared_options.h"

namespace mgc::cli {

void sweep_command(Command& command) {
  Sweep sweep;
  Grid grid;
  std::string file;
  std::string out;
  std::string shard;
  std::string features;
  bool dry_run = false;
  bool paper_numbering = false;
  int top_k = 0;
  command.add(
      {{.name = "file",
        .value = &file,
        .help =
            "A JSON file with any of these settings, or a preset that `mgc info` lists; flags win",
        .is_config = true},
       {"--out", &out, "The sweep's folder", true},
       only_option(sweep.only),
       {"--shard", &shard, "I/N runs share I of N, counting from 0 [from a Slurm array, or 0/1]"},
       {"--dry-run", &dry_run, "List the jobs, and the disk and memory that they need"},
       {"--features", &features, "The folder for features [OUT/features]"},
       {"--keep-features", &sweep.keep_features,
        "Keep every layer, for later sweeps and for train"},
       {"--paper-numbering", &paper_numbering, "As published: reports number the layers from 1"},
       top_k_option(top_k)});
  for (Experiment defaults; const Setting& setting : all_settings()) {
    Option& option = command.options.emplace_back(setting.bind(defaults));
    option.value =
        &(grid.lists[setting.key] = {value_of(option), option.name, false, is_switch(option)});
    option.required = setting.key == "data";
    if (!setting.plural.empty()) option.alias = flag_of(setting.plural);
  }
  if (!command.parse("Run every combination of models, layers, heads, splits and seeds",
                     "mgc sweep table1 --data gtzan/genres --skip-bad --out results",
                     Compute::device))
    return;
  sweep = {grid.expand(),  out,        features,           sweep.keep_features,
           command.config, sweep.only, select_shard(shard)};
  // What remains repeats the whole sweep, and is the same in every shard.
  for (const char* key : {"only", "shard", "dry_run", "json"}) sweep.config.erase(key);
  sweep.config.update(grid.config());
  if (dry_run) {
    const Preview preview = preview_sweep(sweep);
    return command.print(preview, format_preview(preview));
  }
  std::vector<nn::Device> devices;
  for (const std::string& one : split(command.device, ','))
    devices.push_back(Command::start(std::string(trim(one))));
  const SweepOutcome outcome = run_sweep(sweep, devices);
  const Report report(outcome.results, out);
  command.print(outcome.results, report.rows().empty() ? "" : format_text(report));
  outcome.require_success();
}

}  // namespace mgc::cli
