#include <algorithm>
#include <numeric>
#include <set>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

// Under a taxonomy, rows and seeds may each have their own.
std::vector<std::string> classes_of(const std::vector<const ReportRow*>& rows) {
  std::set<std::string> names;
  for (const ReportRow* row : rows) {
    for (const Result* entry : row->entries)
      names.insert(entry->classes.begin(), entry->classes.end());
  }
  return {names.begin(), names.end()};
}

}  // namespace

void plot_votes(const Report& report, std::vector<Plot>& plots) {
  DotChart chart{.title = report.has_votes() ? "Tracks, under each vote" : "Tracks",
                 .value_label = axis_label(report, report.has_votes() ? "Accuracy" : "Score")};
  const std::vector<const ReportRow*> rows = report.best_rows();
  for (const ReportRow* row : rows) chart.rows.push_back(report.title_of(*row));
  const auto add = [&](const std::string& name, const Measure& measure) {
    Series series{name, chart.series.size()};
    for (size_t row = 0; row < rows.size(); ++row) {
      if (const auto figure = rows[row]->figure(measure))
        series.samples.push_back(sample_of(static_cast<double>(row), *figure));
    }
    if (!series.samples.empty()) chart.series.push_back(std::move(series));
  };
  if (report.has_votes()) {
    // Each vote's own figure, where Measure::accuracy gives a selection's chosen one.
    for (const Rule& rule : all_rules())
      add(rule.name, {.in = [&](const Result& entry) {
            return entry.track.contains(rule.name) ? &entry.track.at(rule.name).accuracy : nullptr;
          }});
  } else {
    add(report.headline().title, report.headline());
    for (const Measure& measure : report.further_measures()) add(measure.title, measure);
  }
  if (chart.series.size() == 1) {
    chart.title = std::exchange(chart.series[0].name, "");
    chart.value_label = axis_label(report, chart.title);
  }
  plots.push_back(
      {"votes", report.has_votes() ? "The votes compared" : "The models compared",
       report.has_layers() && !report.is_ranked()
           ? "From here on each model is shown at its best layer. That is chosen on the test "
             "tracks, so its figure is a little optimistic."
           : "With several folds, a bar reaches one standard deviation to each side.",
       draw(chart)});
}

void plot_confusions(const Report& report, std::vector<Plot>& plots) {
  for (const ReportRow* row : report.best_rows()) {
    if (!row->is_clean() || row->entries[0]->tagging) continue;
    const std::vector<std::string> genres = classes_of({row});
    HeatMap map{report.title_of(*row), "True genre", "Predicted genre", genres, genres};
    std::vector counts(genres.size(), std::vector<double>(genres.size()));
    for (const Result* entry : row->entries) {
      const auto place = [&](int label) {
        return std::ranges::lower_bound(genres, entry->classes[label]) - genres.begin();
      };
      for (const auto& [cell, count] : entry->scores_under(report.rule()).confusion.cells)
        counts[place(cell.first)][place(cell.second)] += static_cast<double>(count);
    }
    for (const std::vector<double>& own : counts) {
      const double total = std::reduce(own.begin(), own.end());
      auto& shares = map.values.emplace_back();
      for (const double count : own)
        shares.push_back(count > 0 ? std::optional(100 * count / total) : std::nullopt);
    }
    plots.push_back({"confusion-" + map.title, "Confusion matrices",
                     "The share of each genre's tracks, in %, over all folds and seeds.",
                     draw(map)});
  }
}

void plot_genres(const Report& report, std::vector<Plot>& plots) {
  const std::vector<const ReportRow*> rows = report.best_rows();
  const bool tags = report.is_tagging();
  HeatMap map{.title = tags ? "Average precision of each tag (%)" : "F1 of each genre (%)",
              .column_label = tags ? "Tag" : "Genre",
              .columns = classes_of(rows)};
  for (const ReportRow* row : rows) {
    map.rows.push_back(report.title_of(*row));
    auto& scores = map.values.emplace_back();
    for (const std::string& genre : map.columns) {
      double sum = 0;
      int count = 0;
      for (const Result* entry : row->entries) {
        const PerGenre& genres = entry->per_genre(report.rule());
        if (!genres.contains(genre) || (tags && !genres.at(genre).average_precision)) continue;
        sum += genres.at(genre).average_precision.value_or(genres.at(genre).f1);
        ++count;
      }
      scores.push_back(count > 0 ? std::optional(100 * sum / count) : std::nullopt);
    }
  }
  plots.push_back({tags ? "tag-precision" : "genre-f1", tags ? "Each tag" : "Per-genre F1",
                   "On tracks, over all folds, and averaged over seeds.", draw(map)});
}

}  // namespace mgc
