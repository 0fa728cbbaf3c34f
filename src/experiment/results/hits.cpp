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

// Of a whole result, or of the one `fold` in which a selection chose it.
void add_hits(Hits& hits, const fs::path& folder, const Result& result, const FoldResult* fold,
              const std::string& rule) {
  CsvReader csv(folder / result.run / "predictions.csv",
                {"track", "label", "layer", "repeat", "fold"});
  const bool has_conditions = csv.find_column("condition").has_value();
  std::map<std::pair<int, int>, FoldOutcome> ranked;  // in tagging
  std::vector<size_t> columns;
  for (const std::string& name : result.is_ranked_by_auc() ? result.classes : Row()) {
    if (const auto column = csv.find_column(probability_column(name))) columns.push_back(*column);
  }
  const bool ranks = !columns.empty() && columns.size() == result.classes.size();
  while (csv.next()) {
    const int repeat = parse_number<int>(csv.cell("repeat")).value_or(0);
    const int number = parse_number<int>(csv.cell("fold")).value_or(0);
    if (csv.cell("layer") != result.layer ||
        (has_conditions && csv.cell("condition") != result.condition) ||
        (fold != nullptr && (repeat != fold->repeat || number != fold->number)))
      continue;
    TrackHits& track = hits[csv.filled_cell("track")];
    track.label = csv.cell("label");
    const Row genres = result.tagging ? split(track.label, ';') : Row{track.label};
    if (ranks)
      ranked[{repeat, number}].tracks.push_back(read_tagged(csv, genres, result.classes, columns));
    else if (const std::string& guess = csv.filled_cell(rule); std::ranges::contains(genres, guess))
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
    if (result->candidates == 0) add_hits(hits, folder, *result, nullptr, rule);
    for (const FoldResult& fold : result->folds) {
      if (!fold.rule.empty()) add_hits(hits, folder, all.results[fold.candidate], &fold, fold.rule);
    }
  }
  if (hits.empty())
    throw InputError("the predictions.csv of {} does not go with its results.json.",
                     folder.string());
  return hits;
}

}  // namespace mgc
