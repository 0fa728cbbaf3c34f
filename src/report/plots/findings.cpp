// What the heads tell of themselves.

#include "report/plots/plots.h"

namespace mgc {

void plot_layer_weights(const Report& report, std::vector<Plot>& plots) {
  for (const ReportRow& row : report.rows()) {
    const std::vector<FoldResult>& folds = row.entries[0]->folds;
    if (!row.is_clean() || folds.empty() || folds[0].findings.layer_weights.empty()) continue;
    DotChart chart{.title = report.title_of(row), .value_label = "Weight in the sum (%)"};
    for (const auto& part : folds[0].findings.layer_weights) chart.rows.push_back(part.layer);
    for (size_t fold = 0; fold < std::min<size_t>(folds.size(), 5); ++fold) {
      Series& series = chart.series.emplace_back(Series{fmt::format("Fold {}", fold + 1), fold});
      for (const auto& part : folds[fold].findings.layer_weights)
        series.samples.push_back({static_cast<double>(series.samples.size()), 100 * part.weight});
    }
    plots.push_back({"layer-weights-" + chart.title, "The weights of the layers",
                     "As learnt in up to five folds, from an even start. By default each layer is "
                     "standardised first.",
                     draw(chart)});
  }
}

void plot_calibration(const Report& report, std::vector<Plot>& plots) {
  DotChart chart{.title = "Expected calibration error of tracks",
                 .value_label = axis_label(report, "ECE")};
  chart.series = {{"As trained", 0}, {"After temperature scaling", 1}};
  for (const ReportRow* row : report.best_rows()) {
    if (!row->figure(Measure::calibration(false))) continue;
    for (const bool calibrated : {false, true}) {
      if (const std::optional<Figure> figure = row->figure(Measure::calibration(calibrated)))
        chart.series[calibrated ? 1 : 0].samples.push_back(
            sample_of(static_cast<double>(chart.rows.size()), *figure));
    }
    chart.rows.push_back(report.title_of(*row));
  }
  std::erase_if(chart.series, [](const Series& series) { return series.samples.empty(); });
  if (chart.rows.empty()) return;
  plots.push_back({"calibration", "Calibration",
                   "Lower is better. A track's confidence is its highest mean probability. Each "
                   "fold fits its temperature on its validation tracks, and no prediction changes.",
                   draw(chart)});
}

}  // namespace mgc
