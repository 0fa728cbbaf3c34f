#include "report/hits.h"

#include "mgc/core/text.h"
#include "mgc/experiment/results.h"

namespace mgc {
namespace {

// `source` is an entry, or with `one_fold` a fold of the selected one.
void add_hits(Hits& hits, const Report& report, const Json& source, bool one_fold, bool multi_label,
              const std::string& seed) {
  CsvReader csv(report.folder() / source.value("run", "") / "predictions.csv",
                {"track", "label", "layer"});
  const std::string rule = source.value("rule", report.rule());
  const std::string layer = plain_text(source.at("layer"));
  const std::string condition = source.value("condition", "clean");
  const auto is = [&](const char* column) {
    return csv.cell(column) == plain_text(source.at(column));
  };
  while (csv.next()) {
    if (csv.cell("layer") != layer ||
        (csv.find_column("condition") && csv.cell("condition") != condition) ||
        (one_fold && !(is("repeat") && is("fold"))))
      continue;
    TrackHits& track = hits[csv.filled_cell("track")];
    track.label = csv.filled_cell("label");
    const Row genres = multi_label ? split(track.label, ';') : Row{track.label};
    if (const std::string& guess = csv.filled_cell(rule); std::ranges::count(genres, guess) > 0)
      ++track.hits.sum;
    else
      ++track.mistakes[guess];
    ++track.hits.weight;
    track.folds.push_back(fmt::format("{} {} {}", seed, csv.cell("repeat"), csv.cell("fold")));
  }
}

}  // namespace

Hits read_hits(const Report& report, const std::vector<const Json*>& entries) {
  Hits hits;
  for (const Json* entry : entries) {
    const bool multi_label = entry->contains("multi_label");
    const std::string seed = plain_text(entry->at("seed"));
    if (!is_selection(*entry)) add_hits(hits, report, *entry, false, multi_label, seed);
    for (const Json& fold : is_selection(*entry) ? entry->at("folds") : Json::array())
      add_hits(hits, report, fold, true, multi_label, seed);
  }
  if (hits.empty())
    throw InputError("the predictions.csv of {} does not go with its results.json.",
                     report.folder().string());
  return hits;
}

}  // namespace mgc
