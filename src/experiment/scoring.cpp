#include "experiment/scoring.h"

#include "mgc/core/moments.h"
#include "mgc/core/parallel.h"
#include "mgc/eval/calibration.h"

namespace mgc {
namespace {

ValidationScores score_validation(const FoldOutcome& outcome) {
  const auto count = static_cast<double>(outcome.tracks.size());
  ValidationScores validation;
  for (size_t rule = 0; rule < all_rules().size(); ++rule) {
    const auto hits =
        std::ranges::count_if(outcome.tracks, [&](auto& track) { return track.is_right(rule); });
    validation.accuracy[all_rules()[rule].name] = static_cast<double>(hits) / count;
  }
  for (const FoldOutcome::TrackOutcome& track : outcome.tracks)
    validation.own_probability += track.probabilities[track.labels.front()];
  validation.own_probability /= count;
  validation.temperature = fit_temperature(outcome);
  return validation;
}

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

// Equal accuracies are common. They go to the head that is surer of the right genres, and then to
// the sum rule.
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
        accuracy.add(fold.validation->accuracy.at(rule.name));
        sureness.add(fold.validation->own_probability);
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
    if (fold.validation_tracks > 0 && !fold.validation)
      fold.validation = score_validation(folders[index].read(FoldFolder::validation));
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
  if (candidates.empty() || !are_comparable(candidates) ||
      (candidates.size() == 1 && (rules.size() == 1 || !candidates[0]->has_votes())))
    return;
  Result selection = *candidates[0];
  selection.candidates = candidates.size();
  selection.has_segments = true;
  for (size_t index = 0; index < selection.folds.size(); ++index) {
    std::vector<std::vector<FoldResult>> folds;
    folds.reserve(candidates.size());
    for (const Result* candidate : candidates) folds.push_back({candidate->folds[index]});
    const Choice choice = choose_on_validation(folds, rules).value_or(Choice());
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
