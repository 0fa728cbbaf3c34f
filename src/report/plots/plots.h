#pragma once

#include "mgc/report/html.h"
#include "report/plots/charts.h"

namespace mgc {

inline Sample sample_of(double x, const Figure& figure) {
  return {x, figure.mean, figure.deviation.value_or(0)};
}

/// For the axis of a figure that has such error bars.
inline std::string axis_label(const Report& report, const std::string& figure) {
  const auto has_bar = [&](const ReportRow& row) {
    return report.headline_of(row).deviation.has_value();
  };
  return figure +
         (std::ranges::any_of(report.rows(), has_bar) ? " (%), mean ± std over folds" : " (%)");
}

// A function plot_NAME adds the plots of one section of the page. These are in the page's order.
// clang-format off
#define MGC_PLOTS(X) \
  X(layers) X(train_size) X(layer_weights) X(snr) X(spectrograms) X(votes) X(maps) X(calibration) \
  X(taxonomies) X(confusions) X(genres) X(learning_curves) X(missed_tracks)
// clang-format on
#define MGC_DECLARE(name) void plot_##name(const Report& report, std::vector<Plot>& plots);
MGC_PLOTS(MGC_DECLARE)
#undef MGC_DECLARE

}  // namespace mgc
