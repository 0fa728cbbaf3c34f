#include "report/plots/charts.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

constexpr size_t folds_shown = 5;

void add_fold(const std::vector<Epoch>& epochs, std::optional<int> best_epoch, LineChart& chart) {
  const size_t index = chart.series.size() / 2;
  Series training{"", index, {}, true};
  Series validation{fmt::format("Fold {}", index + 1), index};
  for (int number = 0; const Epoch& epoch : epochs) {
    const double x = ++number;
    training.samples.push_back({x, epoch.train_loss, 0, false});
    if (!std::isnan(epoch.validation_loss))
      validation.samples.push_back({x, epoch.validation_loss, 0, best_epoch == number});
  }
  if (validation.samples.empty()) std::swap(training.name, validation.name);
  if (!training.samples.empty()) chart.series.insert(chart.series.end(), {training, validation});
}

}  // namespace

void plot_learning_curves(const Report& report, std::vector<Plot>& plots) {
  for (const ReportRow* row : report.best_rows()) {
    if (!row->is_clean()) continue;
    const Result& entry = *row->entries[0];
    LineChart chart{.title = report.title_of(*row),
                    .x_label = "Epoch",
                    .y_label = "Loss (solid: validation; dashed: training)",
                    .size = {360, 250}};
    if (row->entries.size() > 1)
      chart.title += fmt::format(", seed {}", entry.experiment.protocol.seed);
    for (const FoldResult& fold : entry.folds) {
      if (chart.series.size() < 2 * folds_shown)
        add_fold(read_epochs(report.folder(), fold), fold.best_epoch, chart);
    }
    if (chart.series.empty()) continue;
    plots.push_back({"learning-" + report.title_of(*row), "Learning curves",
                     "The loss on segments, in up to five folds. A mark shows the epoch whose "
                     "weights were kept.",
                     draw(chart)});
  }
}

}  // namespace mgc
