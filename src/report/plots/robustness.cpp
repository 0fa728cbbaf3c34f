#include <algorithm>
#include <map>
#include <set>

#include "mgc/core/finite.h"
#include "mgc/core/text.h"
#include "mgc/io/safetensors.h"
#include "report/plots/plots.h"

namespace mgc {
namespace {

constexpr size_t spectrograms_shown = 10;

// "white" for white:10.
std::string effect_of(const std::string& degradation) {
  return degradation.substr(0, degradation.find(':'));
}

Spectrograms read_example(const fs::path& path, const std::string& degradation) {
  const SafetensorsFile file(path);
  const auto number = [&](const char* key) {
    return parse_number<double>(file.metadata(key)).value_or(1);
  };
  Spectrograms picture{
      file.metadata("track"),
      {{"Clean", file.read_floats("clean")}, {degradation, file.read_floats("degraded")}},
      0,
      number("samples") / number("sample_rate"),
      number("sample_rate") / 2};
  const Shape& shape = file.at("clean").shape;
  if (shape.size() != 2 || shape != file.at("degraded").shape || picture.panels[0].values.empty() ||
      !all_finite(picture.panels[0].values) || !all_finite(picture.panels[1].values))
    throw InputError("{} does not hold two spectrograms. Delete it.", path.string());
  picture.bands = static_cast<size_t>(shape[1]);
  return picture;
}

}  // namespace

void plot_snr(const Report& report, std::vector<Plot>& plots) {
  std::map<std::string, std::vector<const ReportRow*>> by_noise;
  for (const ReportRow& row : report.rows()) {
    if (row.entries[0]->snr) by_noise[effect_of(row.condition)].push_back(&row);
  }
  const auto snr_of = [](const ReportRow* row) { return *row->entries[0]->snr; };
  for (const auto& [noise, rows] : by_noise) {
    LineChart chart{.title = noise == "noise" ? "Tracks in recorded noise"
                                              : fmt::format("Tracks in {} noise", noise),
                    .x_label = "SNR (dB)",
                    .y_label = axis_label(report, report.headline().title),
                    .spread = 12};
    std::set<double> levels;
    for (const ReportRow* row : rows) levels.insert(snr_of(row));
    for (const double level : levels) chart.x_ticks.push_back({level, fmt::format("{:g}", level)});
    const double clean = *levels.rbegin() + std::max(5.0, (*levels.rbegin() - *levels.begin()) / 3);
    chart.x_ticks.push_back({clean, "clean"});
    for (const std::span<const ReportRow> group : report.groups()) {
      if (!group[0].is_clean()) continue;
      const ReportRow& best = report.best_of(group);
      Series series{
          report.title_of(best), chart.series.size(), {sample_of(clean, report.headline_of(best))}};
      for (const ReportRow* row : rows) {
        if (row->trained == best.trained && row->layer == best.layer)
          series.samples.push_back(sample_of(snr_of(row), report.headline_of(*row)));
      }
      std::ranges::sort(series.samples, {}, &Sample::x);
      chart.series.push_back(std::move(series));
    }
    plots.push_back(
        {"snr-" + noise, "Accuracy against SNR",
         "Each line is one trained model, at the layer that is best on clean tracks. With "
         "several folds, a bar reaches one standard deviation to each side.",
         draw(chart)});
  }
}

void plot_spectrograms(const Report& report, std::vector<Plot>& plots) {
  // Of each effect, the last that the first model met.
  std::map<std::string, std::pair<std::string, fs::path>> examples;
  for (const ReportRow& row : report.rows()) {
    const Result& entry = *row.entries[0];
    for (const auto& [name, file] : entry.spectrograms) {
      const fs::path path = report.folder() / entry.run / file;
      const std::string effect = !name.contains('+') ? effect_of(name) : name;
      const bool is_new = !examples.contains(effect) && examples.size() < spectrograms_shown;
      if (fs::exists(path) &&
          (is_new || (examples.contains(effect) && row.trained == report.rows()[0].trained)))
        examples[effect] = {name, path};
    }
  }
  for (const auto& [effect, example] : examples) {
    plots.push_back({"spectrogram-" + example.first, "Clean and degraded",
                     "The start of one track. Darker is louder, over a range of 72 dB.",
                     draw(read_example(example.second, example.first))});
  }
}

}  // namespace mgc
