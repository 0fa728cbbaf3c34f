#include <algorithm>
#include <numeric>
#include <set>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

// Where rows lie along the axis of layers. `final` stands at its model's last block; a run's
// results do not say which that is, and there it has a place of its own at the end.
class LayerAxis {
 public:
  explicit LayerAxis(const Report& report) : paper_(report.paper_numbering()) {
    for (const ReportRow& row : report.rows()) {
      last_ = std::max(last_, number_of(row).value_or(0));
      has_final_ = has_final_ || (row.layer == "final" && !number_of(row));
    }
    step_ = last_ <= 12 ? 1 : last_ <= 24 ? 2 : (last_ + 11) / 12;
    last_ = (last_ + step_ - 1) / step_ * step_;
  }

  [[nodiscard]] std::optional<int> position(const ReportRow& row) const {
    const std::optional<int> number = number_of(row);
    return !number && row.layer == "final" ? last_ + step_ : number;
  }

  [[nodiscard]] std::vector<Tick> ticks() const {
    std::vector<Tick> ticks;
    for (int layer = 0; layer <= last_; layer += step_)
      ticks.push_back({static_cast<double>(layer), std::to_string(layer)});
    if (has_final_) ticks.push_back({static_cast<double>(last_ + step_), "final"});
    return ticks;
  }

 private:
  [[nodiscard]] std::optional<int> number_of(const ReportRow& row) const {
    return paper_ || row.layer == "final" ? row.paper_layer : parse_number<int>(row.layer);
  }

  bool paper_;
  bool has_final_ = false;
  int last_ = 0;
  int step_ = 1;
};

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

void plot_layers(const Report& report, std::vector<Plot>& plots) {
  const LayerAxis axis(report);
  for (const std::string& vote : {report.rule(), std::string("segment")}) {
    const bool tracks = vote != "segment";
    LineChart chart{.title = tracks ? fmt::format("Tracks, under the {} rule", vote) : "Segments",
                    .x_label = report.paper_numbering()    ? "Layer, as the paper counts"
                               : report.results().is_sweep ? "Layer (final at a model's last block)"
                                                           : "Layer",
                    .y_label = "Accuracy (%)",
                    .x_ticks = axis.ticks(),
                    .spread = 12};
    size_t colour = 0;  // a model without segments still takes its turn, so both charts agree
    for (const std::span<const ReportRow> group : report.groups()) {
      Series series{group[0].label, colour};
      for (const ReportRow& row : group) {
        const std::optional<int> x = axis.position(row);
        if (!x || !row.has_layers || !row.is_clean()) continue;
        colour = series.colour + 1;
        if (const std::optional<Figure> figure = row.figure(Measure::accuracy(vote)))
          series.samples.push_back(sample_of(*x, *figure));
      }
      std::ranges::sort(series.samples, {}, &Sample::x);
      if (!series.samples.empty()) chart.series.push_back(std::move(series));
    }
    if (chart.series.empty()) return;
    plots.push_back({tracks ? "layers-tracks" : "layers-segments", "Accuracy against layer",
                     "A bar reaches one standard deviation over the folds to each side.",
                     draw(chart)});
  }
}

void plot_votes(const Report& report, std::vector<Plot>& plots) {
  DotChart chart{.title = report.has_votes() ? "Tracks, under each vote" : "Tracks",
                 .value_label = report.has_votes() ? "Accuracy (%)" : "%"};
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
    for (const Rule& rule : all_rules()) add(rule.name, Measure::accuracy(rule.name));
  } else {
    add("Accuracy", Measure::accuracy(report.rule()));
    for (const Measure& measure : report.further_measures()) add(measure.title, measure);
  }
  plots.push_back(
      {"votes", report.has_votes() ? "The votes compared" : "The models compared",
       report.has_layers()
           ? "From here on each model is shown at its best layer. That is chosen on the test "
             "tracks, as in the paper, so its figure is a little optimistic."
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
      for (const auto& [cell, count] : entry->track.at(report.rule()).confusion.cells)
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
  HeatMap map{
      .title = "F1 of each genre (%)", .column_label = "Genre", .columns = classes_of(rows)};
  for (const ReportRow* row : rows) {
    map.rows.push_back(report.title_of(*row));
    auto& scores = map.values.emplace_back();
    for (const std::string& genre : map.columns) {
      double sum = 0;
      int count = 0;
      for (const Result* entry : row->entries) {
        const PerGenre& genres =
            entry->tagging ? entry->tagging->per_genre : entry->track.at(report.rule()).per_genre;
        if (!genres.contains(genre)) continue;
        sum += genres.at(genre).f1;
        ++count;
      }
      scores.push_back(count > 0 ? std::optional(100 * sum / count) : std::nullopt);
    }
  }
  plots.push_back({"genre-f1", "Per-genre F1",
                   "On tracks, over all folds, and averaged over seeds.", draw(map)});
}

}  // namespace mgc
