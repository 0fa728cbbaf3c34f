#include "mgc/report/measure.h"

#include <algorithm>
#include <set>

#include "mgc/features/feature_set.h"

namespace mgc {

Measure Measure::accuracy(const std::string& vote) {
  if (vote == "segment") return {"Segments", "segment", "/segment/accuracy"_json_pointer};
  return {"Aggregation", "track", "/track"_json_pointer / vote / "accuracy"};
}

Measure Measure::top_k(const std::string& rule, int k) {
  return {fmt::format("Top-{}", k), fmt::format("top_{}", k),
          "/top_k"_json_pointer / rule / std::to_string(k)};
}

Measure Measure::calibration(bool calibrated) {
  const std::string key = calibrated ? "calibrated_error" : "error";
  return {"ECE", key, "/calibration"_json_pointer / key};
}

std::optional<Figure> Measure::of(const std::vector<const Json*>& entries) const {
  Figure figure{.interval = Interval()};
  const double weight = 100 / static_cast<double>(entries.size());
  for (const Json* entry : entries) {
    if (!entry->contains(place) || entry->at(place).is_null()) return std::nullopt;
    const Json& found = entry->at(place);
    figure.mean += weight * found.at("mean").get<double>();
    if (!found.contains("interval")) figure.interval.reset();
    if (figure.interval) {
      figure.interval->low += weight * found["interval"].at(0).get<double>();
      figure.interval->high += weight * found["interval"].at(1).get<double>();
    }
    if (!found.at("std").is_null())
      figure.deviation = figure.deviation.value_or(0) + weight * found["std"].get<double>();
  }
  return figure;
}

bool has_uneven_genres(const Json& entry) {
  std::set<int64_t> sizes;
  for (const Json& genre : entry.at("track").front().at("per_genre"))
    sizes.insert(genre.at("support").get<int64_t>());
  return !sizes.empty() && 4 * *sizes.rbegin() > 5 * *sizes.begin();
}

bool has_layers(const Json& results) {
  const Json recipe = results.value("/features/recipe"_json_pointer, Json::object());
  return FeatureForm::of(recipe).kind == FeatureForm::Kind::embeddings;
}

std::vector<Measure> further_measures(const std::vector<const Json*>& entries,
                                      const std::string& rule, int top_k) {
  const auto calls_for_top_3 = [](const Json* entry) {
    const int merged = entry->value("taxonomy", 0);
    return !has_votes(*entry) &&
           (merged > 0 ? static_cast<size_t>(merged) : entry->at("classes").size()) > 3;
  };
  if (top_k == 0 && std::ranges::all_of(entries, calls_for_top_3)) top_k = 3;
  std::vector<Measure> measures;
  if (top_k > 0) measures.push_back(Measure::top_k(rule, top_k));
  if (std::ranges::none_of(entries,
                           [](const Json* entry) { return entry->contains("multi_label"); })) {
    if (std::ranges::any_of(entries, [](const Json* entry) { return has_uneven_genres(*entry); }))
      measures.push_back({"Macro F1", "macro_f1", "/track"_json_pointer / rule / "macro_f1"});
    return measures;
  }
  for (const auto& [title, key] : {std::pair{"Exact set", "subset_accuracy"},
                                   {"Micro F1", "micro_f1"},
                                   {"Macro F1", "macro_f1"}})
    measures.push_back({title, key, "/multi_label"_json_pointer / key});
  return measures;
}

std::string format_figure(const std::optional<Figure>& figure, int decimals) {
  if (!figure) return "-";
  return figure->deviation ? fmt::format("{:.{}f} ± {:.{}f}", figure->mean, decimals,
                                         *figure->deviation, decimals)
                           : fmt::format("{:.{}f}", figure->mean, decimals);
}

}  // namespace mgc
