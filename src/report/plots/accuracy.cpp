#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

Sample sample_of(double x, const Figure& figure) {
  return {x, figure.mean, figure.deviation.value_or(0)};
}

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

std::vector<std::string> classes_of(const ReportRow& row) {
  return row.entries[0]->at("classes");
}

}  // namespace

void plot_layers(const Report& report, std::vector<Plot>& plots) {
  const LayerAxis axis(report);
  for (const std::string& vote : {report.rule(), std::string("segment")}) {
    const bool tracks = vote != "segment";
    LineChart chart{.title = tracks ? fmt::format("Tracks, under the {} rule", vote) : "Segments",
                    .x_label = report.paper_numbering() ? "Layer, as the paper counts" : "Layer",
                    .y_label = "Accuracy (%)",
                    .x_ticks = axis.ticks(),
                    .spread = 12};
    for (const std::span<const ReportRow> group : report.groups()) {
      Series series{group[0].label, chart.series.size()};
      for (const ReportRow& row : group) {
        if (const std::optional<int> x = axis.position(row))
          series.samples.push_back(sample_of(*x, row.accuracy(vote)));
      }
      std::ranges::sort(series.samples, {}, &Sample::x);
      if (!series.samples.empty()) chart.series.push_back(std::move(series));
    }
    if (chart.series.empty()) return;
    plots.push_back({tracks ? "layers-tracks" : "layers-segments", "Accuracy against layer",
                     "A bar reaches one standard deviation over the folds to each side. A sweep's "
                     "final layers stand at their models' last blocks.",
                     draw(chart)});
  }
}

void plot_votes(const Report& report, std::vector<Plot>& plots) {
  DotChart chart{.title = "Tracks, under each vote", .value_label = "Accuracy (%)"};
  const std::vector<const ReportRow*> rows = report.best_rows();
  for (const ReportRow* row : rows) chart.rows.push_back(report.title_of(*row));
  for (const Rule& rule : all_rules()) {
    if (!rows[0]->entries[0]->at("track").contains(rule.name)) continue;
    Series& series = chart.series.emplace_back(Series{rule.name, chart.series.size()});
    for (const ReportRow* row : rows)
      series.samples.push_back(
          sample_of(static_cast<double>(series.samples.size()), row->accuracy(rule.name)));
  }
  plots.push_back({"votes", "The votes compared",
                   "From here on each model is shown at its best layer. That is chosen on the test "
                   "tracks, as in the paper, so its figure is a little optimistic.",
                   draw(chart)});
}

void plot_confusions(const Report& report, std::vector<Plot>& plots) {
  for (const ReportRow* row : report.best_rows()) {
    const std::vector<std::string> genres = classes_of(*row);
    HeatMap map{report.title_of(*row), "True genre", "Predicted genre", genres, genres};
    for (size_t truth = 0; truth < genres.size(); ++truth) {
      std::vector<double> counts(genres.size());
      double total = 0;
      for (const Json* entry : row->entries) {
        const Json& found = metrics_of(*entry, report.rule()).at("confusion").at(truth);
        for (size_t guess = 0; guess < genres.size(); ++guess) {
          counts[guess] += found.at(guess).get<double>();
          total += found[guess].get<double>();
        }
      }
      auto& shares = map.values.emplace_back();
      for (const double count : counts)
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
      .title = "F1 of each genre (%)", .column_label = "Genre", .columns = classes_of(*rows[0])};
  for (const ReportRow* row : rows) {
    map.rows.push_back(report.title_of(*row));
    auto& scores = map.values.emplace_back(map.columns.size());
    for (const Json* entry : row->entries) {
      const Json& genres = metrics_of(*entry, report.rule()).at("per_genre");
      for (size_t column = 0; column < scores.size(); ++column) {
        if (!genres.contains(map.columns[column])) continue;
        scores[column] =
            scores[column].value_or(0) + 100 * genres[map.columns[column]].at("f1").get<double>() /
                                             static_cast<double>(row->entries.size());
      }
    }
  }
  plots.push_back({"genre-f1", "Per-genre F1",
                   "On tracks, over all folds, and averaged over seeds.", draw(map)});
}

}  // namespace mgc
