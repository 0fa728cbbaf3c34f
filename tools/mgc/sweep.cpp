#include "mgc/experiment/sweep.h"

#include "command.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/experiment/probe.h"
#include "mgc/report/outputs.h"
#include "mgc/report/summary.h"
#include "mgc/report/tables.h"
#include "shared_options.h"

namespace mgc::cli {
namespace {

/// What `sweep` and `probe` share.
class SweepCommand {
 public:
  /// `defaults` take the place of the settings' own.
  SweepCommand(Command& command, const Json& defaults) : command_(command) {
    command.add({{"--out", &out_, "The folder for the results", true},
                 only_option(sweep_.only),
                 {"--shard", &shard_,
                  "I/N runs share I of N, counting from 0 [from a Slurm array, or 0/1]"},
                 {"--dry-run", &dry_run_, "List the jobs, and the disk and memory that they need"},
                 {"--features", &features_, "The folder for features [OUT/features]"},
                 {"--keep-features", &sweep_.keep_features,
                  "Keep every layer's frames, for later sweeps and for train"},
                 top_k_option(top_k_)});
    for (Experiment plain; const Setting& setting : all_settings()) {
      Option& option = command.options.emplace_back(setting.bind(plain));
      option.value =
          &(grid_.lists[setting.key] = {defaults.value(setting.key, value_of(option)), option.name,
                                        false, is_switch(option), /*is_default=*/true});
      option.required = setting.key == "data";
      if (!setting.plural.empty()) option.alias = flag_of(setting.plural);
    }
  }

  /// The same, once the options are parsed.
  void set_defaults(const Json& defaults) {
    for (auto& [key, list] : grid_.lists) {
      Experiment plain;
      if (list.is_default)
        list.value = defaults.value(key, value_of(setting_named(key).bind(plain)));
    }
  }

  [[nodiscard]] bool has_test_data() const {
    return !plain_text(grid_.lists.at("test").value).empty();
  }

  void run(bool is_probe) {
    sweep_ = {grid_.expand(),
              out_,
              features_,
              sweep_.keep_features,
              command_.config,
              sweep_.only,
              select_shard(shard_),
              is_probe};
    if (is_probe) name_models(sweep_.experiments);
    // What remains repeats the whole sweep, and is the same in every shard.
    for (const char* key : {"only", "shard", "dry_run", "json"}) sweep_.config.erase(key);
    sweep_.config.update(grid_.config());
    if (dry_run_) {
      const Preview preview = preview_sweep(sweep_);
      return command_.print(preview, format_preview(preview));
    }
    const fs::path page = sweep_.out / "report.html";
    if (is_probe) choose_report_format("html", page);
    std::vector<nn::Device> devices;
    for (const std::string& one : split(command_.device, ','))
      devices.push_back(Command::start(std::string(trim(one))));
    const SweepOutcome outcome = run_sweep(sweep_, devices);
    const Report report(outcome.results, out_);
    command_.print(outcome.results, report.shown().empty() ? "" : format_text(report));
    // Of several shards, one that has seen the end of all jobs writes the page.
    const auto is_to_come = [](const UnfinishedJob& job) { return job.error.empty(); };
    if (is_probe && !report.shown().empty() &&
        (sweep_.shard.count == 1 || std::ranges::none_of(outcome.results.unfinished, is_to_come))) {
      const std::vector<Plot> plots = draw_plots(report);
      save_plots(plots, sweep_.out / "plots");
      write_file(page, format_html(report, plots));
      log_info("the report is {}", page.string());
    }
    outcome.require_success();
  }

 private:
  Command& command_;
  Sweep sweep_;
  Grid grid_;
  std::string out_;
  std::string shard_;
  std::string features_;
  bool dry_run_ = false;
  int top_k_ = 0;
};

}  // namespace

void sweep_command(Command& command) {
  std::string file;
  bool paper_numbering = false;
  command.add(
      {{.name = "file",
        .value = &file,
        .help =
            "A JSON file with any of these settings, or a preset that `mgc info` lists; flags win",
        .is_config = true},
       {"--paper-numbering", &paper_numbering, "As published: reports number the layers from 1"}});
  SweepCommand sweep(command, Json::object());
  if (command.parse("Run every combination of models, layers, heads, splits and seeds",
                    "mgc sweep table1 --data gtzan/genres --skip-bad --out results",
                    Compute::device))
    sweep.run(/*is_probe=*/false);
}

void probe_command(Command& command) {
  std::string protocol;
  command.add({{.name = "--protocol",
                .value = &protocol,
                .help = "Take the defaults of a benchmark's procedure: marble or mteb",
                .choices = protocol_names()}});
  SweepCommand probe(command, probe_defaults(""));
  for (Option& option : command.options) {
    if (option.name == "--data") option.name = "data";
    if (option.name == "--model") option.required = true;
  }
  if (!command.parse(
          "Find which model and layer suit a dataset, and rank the models in one table",
          "mgc probe gtzan/genres --model whisper-base,handcrafted,my-embeddings/ --out study",
          Compute::device))
    return;
  Json defaults = probe_defaults(protocol);
  if (probe.has_test_data()) defaults.erase("split");
  probe.set_defaults(defaults);
  probe.run(/*is_probe=*/true);
}

}  // namespace mgc::cli
