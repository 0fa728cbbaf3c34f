#include "mgc/report/decisions.h"
#include "report/plots/charts.h"

namespace mgc {

std::string draw_timeline(const Json& record) {
  const Json& timeline = record.at("timeline");
  // By their peaks, so that a genre that leads for a short while is shown.
  Json peaks = record.at("probabilities");
  for (const Json& stretch : timeline) {
    for (const auto& [name, probability] : stretch.at("probabilities").items())
      peaks[name] = std::max(peaks[name], probability);
  }
  LineChart chart{.title = fs::path(plain_text(record.at("file"))).filename(),
                  .x_label = "Seconds",
                  .y_label = "Probability (%)",
                  .size = {720, 260}};
  for (const auto& [name, peak] : likeliest_genres(peaks, 5)) {
    Series& series = chart.series.emplace_back(Series{name, chart.series.size()});
    for (const Json& stretch : timeline) {
      series.samples.push_back(
          {(stretch.at("start").get<double>() + stretch.at("end").get<double>()) / 2,
           100 * stretch.at("probabilities").value(name, 0.0), 0, timeline.size() <= 60});
    }
  }
  return draw(chart);
}

}  // namespace mgc
