// A report's headline against the layer, and against the number of training tracks.

#include <algorithm>
#include <set>

#include "mgc/core/moments.h"
#include "mgc/core/text.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

// Where rows lie along the axis of layers. `final` stands at its model's last block, or in a place
// of its own at the end if that is not known.
class LayerAxis {
 public:
  explicit LayerAxis(const Report& report) : paper_(report.paper_numbering()) {
    for (const ReportRow& row : report.rows()) {
      last_ = std::max(last_, number_of(row).value_or(0));
      has_final_ = has_final_ || (row.layer == "final" && !number_of(row) && !is_baseline(row));
    }
    step_ = last_ <= 12 ? 1 : last_ <= 24 ? 2 : (last_ + 11) / 12;
    last_ = (last_ + step_ - 1) / step_ * step_;
  }

  // Handcrafted features, and embeddings from elsewhere that have one layer.
  static bool is_baseline(const ReportRow& row) {
    const Provenance& features = row.entries[0]->features;
    return !row.has_layers ||
           (FeatureForm::of(features.recipe).is_from_elsewhere && features.depth == 0);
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
    if (paper_) return row.paper_layer;
    if (row.layer != "final") return parse_number<int>(row.layer);
    const int depth = row.entries[0]->features.depth;
    return depth > 0 ? std::optional(depth) : std::nullopt;
  }

  bool paper_;
  bool has_final_ = false;
  int last_ = 0;
  int step_ = 1;
};

std::optional<LineChart> chart_layers(const Report& report, const Measure& measure) {
  const LayerAxis axis(report);
  LineChart chart{.title = measure.title + " against layer",
                  .x_label = report.paper_numbering() ? "Layer, as the paper counts" : "Layer",
                  .y_label = axis_label(report, measure.title),
                  .x_ticks = axis.ticks(),
                  .spread = 12};
  size_t colour = 0;  // a model without segments still takes its turn, so both charts agree
  for (const std::span<const ReportRow> group : report.groups()) {
    if (!group[0].is_clean() || group[0].is_reduced) continue;
    Series series{group[0].curve, colour++};
    for (const ReportRow& row : group) {
      const std::optional<Figure> figure = row.figure(measure);
      const std::optional<int> x = axis.position(row);
      if (figure && LayerAxis::is_baseline(row)) {
        chart.baselines.push_back({series.name, series.colour, figure->mean});
      } else if (figure && x) {
        series.samples.push_back(sample_of(*x, *figure));
      }
    }
    std::ranges::stable_sort(series.samples, {}, &Sample::x);
    if (!series.samples.empty()) chart.series.push_back(std::move(series));
  }
  if (chart.series.empty()) return std::nullopt;
  const Result& first = *report.rows()[0].entries[0];
  if (measure.key == "track" && has_uneven_genres(first))
    chart.baselines.push_back(
        {"Majority baseline", colour, 100 * first.majority_baseline.accuracy.mean});
  return chart;
}

}  // namespace

void plot_layers(const Report& report, std::vector<Plot>& plots) {
  const auto add = [&](const std::string& name, const Measure& measure) {
    if (const std::optional<LineChart> chart = chart_layers(report, measure)) {
      plots.push_back(
          {name, report.is_tagging() ? "ROC-AUC against layer" : "Accuracy against layer",
           "On test tracks. A bar reaches one standard deviation over the folds to each side, "
           "and a dashed line is a baseline that has no layers.",
           draw(*chart)});
    }
  };
  add("layers-tracks", report.headline());
  if (!report.is_tagging()) add("layers-segments", Measure::accuracy("segment"));
}

void plot_train_size(const Report& report, std::vector<Plot>& plots) {
  if (std::ranges::none_of(report.shown(), &ReportRow::is_reduced)) return;
  LineChart chart{.title = report.headline().title + " against training tracks",
                  .x_label = "Training tracks in each fold (log scale)",
                  .y_label = axis_label(report, report.headline().title),
                  .spread = 12};
  std::set<double> sizes;
  for (const ReportRow* row : report.best_rows(/*with_reduced=*/true)) {
    if (!row->is_clean()) continue;
    Moments tracks;
    for (const FoldResult& fold : row->entries[0]->folds)
      tracks.add(static_cast<double>(fold.train_tracks));
    const double size = *sizes.insert(std::round(tracks.mean())).first;
    if (!std::ranges::contains(chart.series, row->curve, &Series::name))
      chart.series.push_back({row->curve, chart.series.size()});
    std::vector<Sample>& samples =
        std::ranges::find(chart.series, row->curve, &Series::name)->samples;
    samples.push_back(sample_of(std::log2(size), report.headline_of(*row)));
    std::ranges::sort(samples, {}, &Sample::x);
  }
  for (const double size : sizes)
    chart.x_ticks.push_back({std::log2(size), fmt::format("{}", size)});
  plots.push_back({"train-size", "The size of the training set",
                   "The test tracks are the same throughout. A bar reaches one standard deviation "
                   "over the folds to each side.",
                   draw(chart)});
}

}  // namespace mgc
