#include "prediction/from_run.h"

#include <set>

#include "experiment/scoring.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/experiment/model_filter.h"

namespace mgc {
namespace {

// Of a sweep, only those with the first one's split and seed: on others, validation is another
// task.
std::vector<const Result*> find_candidates(const Results& results, const fs::path& folder,
                                           const ModelChoice& choice) {
  ModelFilter filter(choice.only);
  std::vector<const Result*> candidates;
  std::set<std::string> layers;
  const auto draw_of = [](const Result& result) {
    return std::tie(result.experiment.protocol.split, result.experiment.protocol.seed);
  };
  for (const Result& result : results.results) {
    if (!result.is_clean() || result.folds.empty() || !filter.accepts(result.name(), result.model))
      continue;
    layers.insert(result.layer);
    if ((choice.layer.empty() || result.layer == lower(trim(choice.layer))) &&
        (candidates.empty() || draw_of(*candidates[0]) == draw_of(result)))
      candidates.push_back(&result);
  }
  filter.require_all_matched(folder.string());
  if (layers.empty()) throw InputError("{} holds no trained head.", folder.string());
  if (candidates.empty())
    throw InputError("{} has no layer {}. Its layers are {}.", folder.string(), choice.layer,
                     list_some({layers.begin(), layers.end()}, 30));
  return candidates;
}

std::vector<FoldResult> wanted_folds(const Result& result, int fold, const fs::path& folder) {
  if (fold > std::ssize(result.folds))
    throw InputError("{} has {}, and no fold {}.", folder.string(),
                     count_of(result.folds.size(), "fold"), fold);
  if (fold > 0) return {result.folds[fold - 1]};
  std::vector<FoldResult> wanted;
  for (const FoldResult& one : result.folds) {
    // Under a taxonomy each fold has classes of its own, so the first stands alone.
    if (wanted.empty() || (one.repeat == 1 && !one.taxonomy)) wanted.push_back(one);
  }
  return wanted;
}

}  // namespace

ChosenResult choose_result(const fs::path& folder, const ModelChoice& choice) {
  const Results results = read_results(folder);
  const std::vector<Rule> rules =
      choice.rule.empty() ? all_rules() : std::vector{select_rule(choice.rule)};
  const std::vector<const Result*> candidates = find_candidates(results, folder, choice);
  std::vector<std::vector<FoldResult>> folds;
  folds.reserve(candidates.size());
  for (const Result* result : candidates)
    folds.push_back(wanted_folds(*result, choice.fold, folder));
  if (candidates.size() > 1 && !are_comparable(candidates)) {
    throw InputError(
        "{} has {} results, and no common validation figures to choose by. Give --layer, --only "
        "or one of a sweep's jobs, or train again with --validate.",
        folder.string(), candidates.size());
  }
  const Choice best = choose_on_validation(folds, rules)
                          .value_or(Choice{0, choice.rule.empty() ? "sum" : rules[0].name});
  const std::string& job = candidates[best.candidate]->run;
  ChosenResult chosen{folder / job, job.empty() ? results : read_results(folder / job)};
  if (chosen.run.results.empty())
    throw InputError("{} holds no trained head.", chosen.folder.string());
  const Result& result = chosen.result =
      job.empty() ? *candidates[best.candidate] : chosen.run.results[0];
  chosen.folds = wanted_folds(result, choice.fold, folder);
  chosen.rule = best.rule;
  log_info("{}: {}, layer {}, head {}, {} rule, {} of the split {}", folder.string(), result.model,
           result.layer, result.experiment.head.name, chosen.rule,
           count_of(chosen.folds.size(), "fold"), result.experiment.protocol.split);
  return chosen;
}

void add_head(SavedModel& model, const fs::path& fold) {
  const FoldFolder folder(fold);
  model.heads.push_back(folder.read_head());
  model.classes = folder.record().classes;
}

SavedModel model_of(const ChosenResult& chosen) {
  const Result& result = chosen.result;
  SavedModel model{.experiment = result.experiment,
                   .features = result.features,
                   .rule = chosen.rule,
                   .source = chosen.folder};
  model.features.model = result.model;
  model.features.layers.clear();  // of which it reads only its own
  model.features.folder = model.features.labels = model.features.table =
      "";  // which are not portable
  for (const FoldResult& fold : chosen.folds) {
    const double own = fold.validation ? fold.validation->temperature.value_or(1) : 1;
    model.temperature *= std::pow(own, 1 / static_cast<double>(chosen.folds.size()));
  }
  return model;
}

}  // namespace mgc
