// What predictions.csv says of each test track.

#include <ranges>

#include "mgc/core/text.h"
#include "mgc/eval/ranking.h"
#include "mgc/experiment/results.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

FoldOutcome::TrackOutcome read_tagged(const CsvReader& csv, const Row& tags, const Row& classes,
                                      const std::vector<size_t>& columns) {
  FoldOutcome::TrackOutcome track{csv.cell("track")};
  for (int label = 0; label < std::ssize(classes); ++label) {
    if (std::ranges::contains(tags, classes[label])) track.labels.push_back(label);
    track.probabilities.push_back(static_cast<float>(csv.number(columns[label])));
  }
  return track;
}

// By repeat and number, the folds that count, each with its vote.
using FoldRules = std::map<std::pair<int, int>, std::string>;

// Without `chosen`, all folds count, under `rule`.
void add_hits(Hits& hits, const fs::path& folder, const Result& result, const std::string& rule,
              const FoldRules& chosen = {}) {
  const bool ranks = result.is_ranked_by_auc();
  if (!result.can_be_paired())
    throw InputError("{} has a taxonomy, so its tags' scores are not stored for a test of ROC-AUC.",
                     (folder / result.run).string());
  CsvReader csv(folder / result.run / "predictions.csv",
                {"track", "label", "layer", "repeat", "fold"});
  const bool has_conditions = csv.find_column("condition").has_value();
  std::map<std::pair<int, int>, FoldOutcome> ranked;
  std::vector<size_t> columns;
  for (const std::string& name : ranks ? result.classes : Row()) {
    const std::optional<size_t> column = csv.find_column(probability_column(name));
    if (!column) throw InputError("{} lacks the scores of {}.", csv.where(), name);
    columns.push_back(*column);
  }
  while (csv.next()) {
    const int repeat = parse_number<int>(csv.cell("repeat")).value_or(0);
    const int number = parse_number<int>(csv.cell("fold")).value_or(0);
    if (csv.cell("layer") != result.layer ||
        (has_conditions && csv.cell("condition") != result.condition) ||
        (!chosen.empty() && !chosen.contains({repeat, number})))
      continue;
    TrackHits& track = hits[csv.filled_cell("track")];
    track.label = csv.cell("label");
    const Row genres = result.tagging ? split(track.label, ';') : Row{track.label};
    if (ranks)
      ranked[{repeat, number}].tracks.push_back(read_tagged(csv, genres, result.classes, columns));
    else if (const std::string& guess =
                 csv.filled_cell(chosen.empty() ? rule : chosen.at({repeat, number}));
             std::ranges::contains(genres, guess))
      ++track.hits.sum;
    else
      ++track.mistakes[guess];
    ++track.hits.weight;
    track.folds.emplace_back(result.experiment.protocol.seed, repeat, number);
  }
  for (auto& [place, outcome] : ranked) {
    outcome.classes = result.classes;
    const TagRanking ranking(outcome);
    for (const auto& [track, share] : std::views::zip(outcome.tracks, ranking.shares))
      hits[track.id].hits.sum += share;
  }
}

}  // namespace

Hits read_hits(const fs::path& folder, const Results& all, const std::vector<const Result*>& some,
               const std::string& rule) {
  Hits hits;
  for (const Result* result : some) {
    if (result->candidates == 0) add_hits(hits, folder, *result, rule);
    std::map<size_t, FoldRules> by_candidate;
    for (const FoldResult& fold : result->folds) {
      if (!fold.rule.empty()) by_candidate[fold.candidate][{fold.repeat, fold.number}] = fold.rule;
    }
    for (const auto& [candidate, chosen] : by_candidate)
      add_hits(hits, folder, all.results[candidate], rule, chosen);
  }
  if (hits.empty())
    throw InputError("the predictions.csv of {} does not go with its results.json.",
                     folder.string());
  return hits;
}

}  // namespace mgc
