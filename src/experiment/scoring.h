#pragma once
// From the stored probabilities of a run's folds to its results.

#include "experiment/fold_folder.h"

namespace mgc {

/// Reads each of the result's folds from its folder, and adds to it what the fold's files say.
Evaluation score_folds(Result& result, const std::vector<FoldFolder>& folders);
/// The same for a result of the run or the sweep in `folder`.
Evaluation score_folds(Result& result, const fs::path& folder);

/// Whether their figures of validation are of the same tracks and classes.
bool are_comparable(const std::vector<const Result*>& results);

struct Choice {
  size_t candidate = 0;
  std::string rule;
};

/// The candidate and the vote that do best on average, given some folds of each candidate. Nothing
/// if a fold has no validation figures.
std::optional<Choice> choose_on_validation(const std::vector<std::vector<FoldResult>>& folds,
                                           std::vector<Rule> rules);

/// Adds a selection among some of the results in `folder`, unless there is nothing to choose from,
/// or no validation tracks to choose on. In a probe, a lone candidate is selected in any case.
void add_selection(Results& results, const std::vector<const Result*>& candidates,
                   const std::vector<Rule>& rules, const TrackGroups& groups,
                   const fs::path& folder);

}  // namespace mgc
