#include "mgc/experiment/run.h"
#include <fmt/ranges.h>
#include "mgc/core/log.h"
#include "mgc/report/summary.h"
#include "shared_options.h"

namespace mgc::cli {
namespace {

// `experiment` and `features` are filled in here, by the options that point to them.
void run(Command& command, const Experiment& experiment, const std::string& features,
         const char* summary, const char* example) {
  std::string out;
  int top_k = 0;
  command.add({{"--out", &out, "The run's folder", true}, top_k_option(top_k)});
  if (!command.parse(summary, example, Compute::device)) return;
  const Results results = run_experiment(
      experiment, {out, Command::start(command.device, experiment.features.precision), features,
                   command.config});
  command.print(results, format_summary(results, top_k));
  if (results.advice.empty()) return;
  command.json || command.is_quiet ? log_info("{}", results.advice)
                                   : fmt::print("{}\n", results.advice);
}

}  // namespace

void run_command(Command& command) {
  Experiment experiment;
  std::string features;
  command.add(experiment,
              [](const Setting& setting) { return setting.input != Setting::Input::table; });
  command.add(
      {{"--features", &features, "The feature store, which runs can share [OUT/features]"}});
  run(command, experiment, features, "Extract, train and vote in one go",
      "mgc run gtzan/genres --model wav2vec2-base-960h --layers 2 --split paper --out runs/base");
}

void train_command(Command& command) {
  Experiment experiment;
  command.add({{"features", &experiment.data.path,
                "A feature store, a folder of .npy or safetensors files, or a CSV table", true}});
  command.add(experiment, [](const Setting& setting) {
    return setting.input != Setting::Input::audio && setting.key != "data";
  });
  run(command, experiment, "",
      "Cross-validate a head on stored features, embeddings made elsewhere or a table",
      "mgc train features/wavlm --layers 10 --split paper --out runs/wavlm");
}

void aggregate_command(Command& command) {
  std::string input;
  std::string rules = fmt::format("{}", fmt::join(rule_names(), ","));
  std::string out;
  int top_k = 0;
  DataSettings data;
  command.add(
      {{"input", &input, "A run's folder, or a CSV of track,label and a column for each genre",
        true},
       {"--rule", &rules, "The votes to take"},
       {"--multi-label", &data.multi_label,
        "In a CSV: a label lists tags, as in rock;pop, and each tag has a score of its own"},
       {"--out", &out, "A folder for predictions.csv and results.json"},
       top_k_option(top_k)});
  if (!command.parse("Vote on segment probabilities, from a run or from any model's CSV",
                     "mgc aggregate segments.csv --rule sum,product --out votes"))
    return;
  const Results results = aggregate(input, select_rules(rules), out, data.task());
  command.print(results, format_summary(results, top_k));
}

}  // namespace mgc::cli
