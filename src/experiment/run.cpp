#include "mgc/experiment/run.h"

#include "experiment/runner.h"
#include "experiment/scoring.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/data/annotations.h"
#include "mgc/experiment/sweep.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

// Training scores from the stored probabilities too, so the two cannot disagree.
RunFiles vote_again(const fs::path& folder, const std::vector<Rule>& rules) {
  if (is_sweep_folder(folder))
    throw InputError(
        "{0} is a sweep. Give one of the runs in {0}/jobs, or use `mgc report --rule`.",
        folder.string());
  RunFiles run{.results = read_results(folder), .groups = read_groups(folder), .rules = rules};
  const std::vector<Result> stored = std::exchange(run.results.results, {});
  run.results.selections.clear();
  run.with_conditions = !std::ranges::all_of(stored, &Result::is_clean);
  for (Result result : stored) {
    if (result.folds.empty() || !fs::exists(folder / "heads")) {
      throw InputError(
          "{} holds votes but no segment probabilities. Give the run or the CSV that it came from.",
          folder.string());
    }
    const Evaluation evaluation = score_folds(result, folder);
    run.add(std::move(result), evaluation);
  }
  run.select(folder);
  return run;
}

RunFiles vote_on_segments(const fs::path& csv, const std::vector<Rule>& rules, Task task) {
  RunFiles run{.results = {{{"segments", csv.string()}}, {MGC_VERSION}}, .rules = rules};
  run.add({Subject{{.head = {.name = ""}, .protocol = {.split = ""}}, csv}},
          read_segments_csv(csv, task));
  return run;
}

}  // namespace

Results run_experiment(const Experiment& experiment, const RunOptions& options) {
  const Stopwatch watch;
  std::vector<Job> jobs{{resolve(experiment)}};
  Experiment& resolved = jobs[0].experiment;
  if (experiment.features.model == table_model)
    throw InputError("a table has nothing to extract. Use `mgc train {}`.", experiment.data.path);
  require_free_for_run(options.out);
  std::vector<fs::path> inputs = files_of(experiment.data);
  inputs.emplace_back(experiment.protocol.split);
  require_no_input(options.out / "predictions.csv", inputs);

  const fs::path store = options.features.empty() ? options.out / "features" : options.features;
  Corpus corpus(resolved);
  corpus.suit(resolved);
  Plan plan(corpus, resolved, options.device, store, Download::if_missing, options.substitutes);
  plan.check(jobs[0]);
  plan.require_memory(jobs[0]);
  const bool takes_last_layer = experiment.reads_audio() && experiment.features.layers.empty() &&
                                plan.model().layers.size() > 1;
  if (takes_last_layer) log_info("taking the last layer, final; --layers chooses others");
  prepare_output_folder(options.out);

  RunFiles run;
  const auto take = [&](Job& job, const auto& work) {
    run = work();
    job.finished = true;
  };
  execute(plan, jobs, {.out = options.out, .store = store, .take = take});
  run.results.config.insert(options.config.begin(), options.config.end());
  run.results.timings["total_seconds"] = watch.seconds();
  if (!run.predictions.empty()) run.write(options.out);
  if (takes_last_layer) {
    run.results.advice =
        "No --layers was given, so this is the last layer, which is often the worst for music. Try "
        "others with --layers 2,5,final, or all of them with `mgc probe`.";
  }
  return std::move(run.results);
}

Results aggregate(const fs::path& input, const std::vector<Rule>& rules, const fs::path& out,
                  Task task) {
  if (!out.empty()) {
    if (fs::exists(out / "heads"))
      throw InputError("{} holds a run, which would be overwritten. Choose another --out.",
                       out.string());
    require_no_input(out / "predictions.csv", {input});
    require_free_for_run(out);
  }
  RunFiles run =
      fs::is_directory(input) ? vote_again(input, rules) : vote_on_segments(input, rules, task);
  if (!out.empty()) prepare_output_folder(out);
  if (!out.empty()) run.write(out);
  return std::move(run.results);
}

}  // namespace mgc
