#include "mgc/report/measure.h"

#include <algorithm>
#include <set>

namespace mgc {
namespace {

// Null if the map lacks the key.
const auto* find(const auto& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

auto under(const std::string& rule, Summary Scores::* metric) {
  return [=](const Result& entry) {
    if (rule == "segment") return entry.segment ? &(*entry.segment.*metric) : nullptr;
    return entry.track.contains(rule) ? &(entry.scores_under(rule).*metric) : nullptr;
  };
}

auto of_tags(Summary TagScores::* metric) {
  return [=](const Result& entry) { return entry.tagging ? &(*entry.tagging.*metric) : nullptr; };
}

auto of_tags(std::optional<Summary> TagScores::* metric) {
  return [=](const Result& entry) {
    return entry.tagging && *entry.tagging.*metric ? &*(*entry.tagging.*metric) : nullptr;
  };
}

}  // namespace

Measure Measure::accuracy(const std::string& vote) {
  const bool tracks = vote != "segment";
  return {tracks ? "Track accuracy" : "Segment accuracy", tracks ? "track" : "segment",
          under(vote, &Scores::accuracy)};
}

Measure Measure::headline(const Entries& entries, const std::string& rule) {
  return are_ranked_by_auc(entries) ? Measure{"ROC-AUC", "roc_auc", of_tags(&TagScores::roc_auc)}
                                    : accuracy(rule);
}

Measure Measure::top_k(const std::string& rule, int k) {
  return {fmt::format("Top-{}", k), fmt::format("top_{}", k), [=](const Result& entry) {
            const auto* by_k = find(entry.top_k, rule);
            return by_k == nullptr ? nullptr : find(*by_k, std::to_string(k));
          }};
}

Measure Measure::calibration(bool calibrated) {
  return {"ECE", "ece", [=](const Result& entry) -> const Summary* {
            if (!entry.calibration) return nullptr;
            const auto& [before, after] = *entry.calibration;
            return !calibrated ? &before : after ? &*after : nullptr;
          }};
}

std::optional<Figure> Measure::of(const Entries& entries) const {
  Figure figure{.interval = Interval()};
  const double weight = 100 / static_cast<double>(entries.size());
  for (const Result* entry : entries) {
    const Summary* found = in(*entry);
    if (found == nullptr) return std::nullopt;
    figure.mean += weight * found->mean;
    if (!found->interval) figure.interval.reset();
    if (figure.interval) {
      figure.interval->low += weight * found->interval->low;
      figure.interval->high += weight * found->interval->high;
    }
    if (found->deviation)
      figure.deviation = figure.deviation.value_or(0) + weight * *found->deviation;
  }
  return figure;
}

bool has_uneven_genres(const Result& entry) {
  std::set<int64_t> sizes;
  for (const auto& [name, genre] : entry.any_rule().per_genre) sizes.insert(genre.support);
  return !sizes.empty() && 4 * *sizes.rbegin() > 5 * *sizes.begin();
}

bool has_layers(const Result& entry) {
  return FeatureForm::of(entry.features.recipe).kind == FeatureForm::Kind::embeddings;
}

bool are_ranked_by_auc(const Entries& entries) {
  return std::ranges::any_of(entries, &Result::is_ranked_by_auc);
}

std::vector<Measure> further_measures(const Entries& entries, const std::string& rule, int top_k) {
  const auto calls_for_top_3 = [](const Result* entry) {
    const int merged = entry->experiment.head.taxonomy;
    return !entry->has_votes() && !entry->tagging && entry->candidates == 0 &&
           (merged > 0 ? merged : std::ssize(entry->classes)) > 3;
  };
  if (top_k == 0 && std::ranges::all_of(entries, calls_for_top_3)) top_k = 3;
  std::vector<Measure> measures;
  if (are_ranked_by_auc(entries))
    measures.push_back(
        {"Average precision", "average_precision", of_tags(&TagScores::average_precision)});
  if (top_k > 0) measures.push_back(Measure::top_k(rule, top_k));
  if (std::ranges::any_of(entries,
                          [](const Result* entry) { return entry->tagging.has_value(); })) {
    measures.insert(measures.end(),
                    {{"Exact set", "subset_accuracy", of_tags(&TagScores::subset_accuracy)},
                     {"Micro F1", "micro_f1", of_tags(&TagScores::micro_f1)},
                     {"Macro F1", "macro_f1", of_tags(&TagScores::macro_f1)}});
  } else if (std::ranges::any_of(entries,
                                 [](const Result* entry) { return has_uneven_genres(*entry); })) {
    measures.push_back({"Macro F1", "macro_f1", under(rule, &Scores::macro_f1)});
  }
  return measures;
}

std::string format_figure(const std::optional<Figure>& figure, int decimals) {
  if (!figure) return "-";
  return figure->deviation ? fmt::format("{:.{}f} ± {:.{}f}", figure->mean, decimals,
                                         *figure->deviation, decimals)
                           : fmt::format("{:.{}f}", figure->mean, decimals);
}

std::string format_interval(const std::optional<Figure>& figure) {
  return figure && figure->interval
             ? fmt::format("{:.1f} to {:.1f}", figure->interval->low, figure->interval->high)
             : "-";
}

}  // namespace mgc
