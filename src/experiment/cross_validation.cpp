#include "mgc/experiment/cross_validation.h"

#include "experiment/layer_folds.h"
#include "experiment/scoring.h"
#include "mgc/core/progress.h"

namespace mgc {
namespace {

// Training and `aggregate` both score from the stored probabilities, so they cannot disagree.
void add_stored_entry(Results& results, Json entry, const fs::path& run) {
  const Evaluation evaluation = score_folds(entry, run);
  results.add(std::move(entry), evaluation);
}

void add_selection(Results& results, const std::vector<Rule>& rules, const fs::path& run) {
  std::vector<const Json*> candidates;
  for (const Json& entry : results.json().at("results")) {
    if (is_clean(entry)) candidates.push_back(&entry);
  }
  if (Json entry = select_on_validation(candidates, rules); !entry.is_null())
    add_stored_entry(results, std::move(entry), run);
}

}  // namespace

Results cross_validate(const FeatureSource& source, const Split& split,
                       const TrainingSettings& settings, const Robustness& robustness,
                       nn::Device device, Json config, const fs::path& out) {
  const Stopwatch watch;
  if (!source.degraded && !robustness.all(settings.augment).empty()) {
    throw InputError("--augment and --conditions degrade audio, and {} holds only features.",
                     source.model);
  }
  prepare_output_folder(out);
  for (const Json adam = adam_settings(settings.head); const auto& [key, value] : adam.items()) {
    if (!value.is_null()) config[key] = value;
  }
  const Relations relations(source.dataset);
  Results results({{"config", config},
                   {"environment", describe_environment(device)},
                   {"dataset", describe_dataset(source.dataset)},
                   {"features", source.provenance}},
                  all_rules(), !robustness.conditions().empty(),
                  groups_of(source.dataset, relations));
  const std::vector<Leak> leaks = relations.count_leaks(split);
  const Json related = describe_relations(source.dataset, relations);
  for (const FeatureSet& features : source.layers) {
    const LayerFolds folds({source, features, split, settings, robustness, device, out});
    const auto add = [&](Json entry) {
      entry["relations"] = related;
      for (size_t fold = 0; const auto& [by_recording, by_group] : leaks) {
        entry["folds"][fold++].update({{"share_a_recording", by_recording},
                                       {"share_a_group", by_group ? Json(*by_group) : Json()}});
      }
      add_stored_entry(results, std::move(entry), out);
    };
    add(folds.train());
    for (const dsp::Degradation& condition : robustness.conditions())
      add(folds.test_under(condition));
  }
  add_selection(results, all_rules(), out);
  results.set_timing("train_seconds", watch.seconds());
  return results;
}

Results aggregate_run(const fs::path& run, const std::vector<Rule>& rules) {
  const Json stored = read_results(run);
  if (!fs::exists(run / "heads")) {
    throw InputError(
        "{} holds votes but no segment probabilities. Give the run or the CSV that it came from.",
        run.string());
  }
  return interpret_json((run / "results.json").string(), [&] {
    const Json& entries = stored.at("results");
    Results results(stored, rules, !std::all_of(entries.begin(), entries.end(), is_clean),
                    read_groups(run));
    for (const Json& entry : entries) {
      if (!is_selection(entry)) add_stored_entry(results, entry, run);
    }
    add_selection(results, rules, run);
    return results;
  });
}

Results aggregate_segments(const fs::path& csv, const std::vector<Rule>& rules) {
  Results results(
      {{"config", {{"segments", csv.string()}}}, {"environment", {{"mgc", MGC_VERSION}}}}, rules);
  results.add({{"model", csv.string()},
               {"head", nullptr},
               {"split", nullptr},
               {"seed", nullptr},
               {"condition", "clean"}},
              read_segments_csv(csv));
  return results;
}

}  // namespace mgc
