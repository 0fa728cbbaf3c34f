#include "experiment/scoring.h"

#include "mgc/core/moments.h"
#include "mgc/core/parallel.h"
#include "mgc/eval/calibration.h"

namespace mgc {
namespace {

Result::Calibration score_calibration(const std::vector<FoldOutcome>& outcomes,
                                      const std::vector<FoldResult>& folds) {
  std::vector<double> before;
  std::vector<double> after;
  for (size_t index = 0; index < outcomes.size(); ++index) {
    before.push_back(calibration_error(outcomes[index], 1));
    if (const auto& validation = folds[index].validation)
      after.push_back(calibration_error(outcomes[index], validation->temperature.value_or(1)));
  }
  return {summarise(before), after.empty() ? std::nullopt : std::optional(summarise(after))};
}

}  // namespace

// A tie goes to the sum rule.
std::optional<Choice> choose_on_validation(const std::vector<std::vector<FoldResult>>& folds,
                                           std::vector<Rule> rules) {
  std::stable_partition(rules.begin(), rules.end(),
                        [](const Rule& rule) { return rule.name == "sum"; });
  std::optional<Choice> choice;
  std::pair best{-1.0, 0.0};
  for (size_t candidate = 0; candidate < folds.size(); ++candidate) {
    for (const Rule& rule : rules) {
      Moments accuracy;
      Moments sureness;
      for (const FoldResult& fold : folds[candidate]) {
        if (!fold.validation || !fold.validation->accuracy.contains(rule.name)) return std::nullopt;
        const auto [first, second] = fold.validation->merit(rule.name);
        accuracy.add(first);
        sureness.add(second);
      }
      if (const std::pair merit{accuracy.mean(), sureness.mean()}; merit > best) {
        best = merit;
        choice = {candidate, rule.name};
      }
    }
  }
  return choice;
}

Evaluation score_folds(Result& result, const std::vector<FoldFolder>& folders) {
  std::vector<FoldOutcome> outcomes(folders.size());
  parallel_for(std::ssize(outcomes), [&](size_t index) {
    FoldResult& fold = result.folds[index];
    folders[index].summarise(fold);
    FoldOutcome& outcome = outcomes[index] =
        folders[index].read(result.test.empty() ? FoldFolder::clean_test : result.test);
    outcome.repeat = fold.repeat;
    outcome.fold = fold.number;
    if (!fold.rule.empty()) outcome.chosen_rule = position_of_rule(fold.rule);
    if (fold.validation_tracks == 0 || fold.validation) return;
    const FoldOutcome held_back = folders[index].read(FoldFolder::validation);
    fold.validation.emplace(ValidationScores::of(held_back)).temperature =
        fit_temperature(held_back);
  });
  if (outcomes[0].task == Task::single_label)
    result.calibration = score_calibration(outcomes, result.folds);
  return {std::move(outcomes), result.layer, result.has_segments};
}

Evaluation score_folds(Result& result, const fs::path& folder) {
  std::vector<FoldFolder> folders;
  folders.reserve(result.folds.size());
  for (const FoldResult& fold : result.folds) folders.emplace_back(folder / fold.folder);
  return score_folds(result, folders);
}

bool are_comparable(const std::vector<const Result*>& results) {
  const auto same_tracks = [](const FoldResult& fold, const FoldResult& other) {
    return fold.validation && fold.held_back == other.held_back;
  };
  return std::ranges::all_of(results, [&](const Result* result) {
    // Under a taxonomy each candidate has classes of its own.
    return (result->experiment.head.taxonomy == 0 || results.size() == 1) &&
           std::ranges::equal(result->folds, results.front()->folds, same_tracks);
  });
}

void add_selection(Results& results, const std::vector<const Result*>& candidates,
                   const std::vector<Rule>& rules, const TrackGroups& groups,
                   const fs::path& folder) {
  if (candidates.empty()) return;
  const bool is_alone = candidates.size() == 1;
  const bool has_choice =
      !is_alone || (rules.size() > 1 && candidates[0]->has_votes() && !candidates[0]->tagging);
  if (!(has_choice && are_comparable(candidates)) && !(is_alone && results.is_probe)) return;
  Result selection = *candidates[0];
  selection.candidates = candidates.size();
  selection.has_segments = true;
  for (size_t index = 0; index < selection.folds.size(); ++index) {
    std::vector<std::vector<FoldResult>> folds;
    folds.reserve(candidates.size());
    for (const Result* candidate : candidates) folds.push_back({candidate->folds[index]});
    const Choice choice = choose_on_validation(folds, rules).value_or(Choice{0, "sum"});
    const Result* chosen = candidates[choice.candidate];
    FoldResult& fold = selection.folds[index] = chosen->folds[index];
    fold.candidate = chosen - results.results.data();
    fold.rule = choice.rule;
    selection.has_segments = selection.has_segments && chosen->has_segments;
  }
  static_cast<Figures&>(selection) = score_folds(selection, folder).figures(rules, groups);
  results.selections.push_back(std::move(selection));
}

}  // namespace mgc
