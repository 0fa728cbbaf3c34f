#include "mgc/eval/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mgc {
namespace {

template <typename Numerator>
double ratio(Numerator numerator, int64_t denominator) {
  return denominator == 0 ? 0 : static_cast<double>(numerator) / static_cast<double>(denominator);
}

template <typename Fold, typename Figure>
Json over_folds(const std::vector<Fold>& folds, Figure figure) {
  std::vector<double> values(folds.size());
  std::ranges::transform(folds, values.begin(), figure);
  return summarise(values);
}

Json describe_genre(int64_t hits, int64_t truth, int64_t predicted) {
  return {{"precision", ratio(hits, predicted)},
          {"recall", ratio(hits, truth)},
          {"f1", ratio(2 * hits, truth + predicted)},
          {"support", truth}};
}

}  // namespace

Confusion& Confusion::operator+=(const Confusion& other) {
  for (size_t row = 0; row < counts_.size(); ++row) {
    std::ranges::transform(counts_[row], other.counts_[row], counts_[row].begin(), std::plus());
  }
  return *this;
}

int64_t Confusion::support(size_t label) const {
  return std::reduce(counts_[label].begin(), counts_[label].end());
}

int64_t Confusion::predicted(size_t label) const {
  int64_t count = 0;
  for (const auto& row : counts_) count += row[label];
  return count;
}

double Confusion::f1(size_t label) const {
  return ratio(2 * counts_[label][label], support(label) + predicted(label));
}

double Confusion::accuracy() const {
  int64_t right = 0;
  int64_t all = 0;
  for (size_t label = 0; label < counts_.size(); ++label) {
    right += counts_[label][label];
    all += support(label);
  }
  return ratio(right, all);
}

double Confusion::macro_f1() const {
  double sum = 0;
  int64_t occurring = 0;
  for (size_t label = 0; label < counts_.size(); ++label) {
    sum += f1(label);
    if (support(label) + predicted(label) > 0) ++occurring;
  }
  return ratio(sum, occurring);
}

double Confusion::weighted_f1() const {
  double sum = 0;
  int64_t all = 0;
  for (size_t label = 0; label < counts_.size(); ++label) {
    sum += f1(label) * static_cast<double>(support(label));
    all += support(label);
  }
  return ratio(sum, all);
}

void LabelSets::add(const std::vector<int>& truth, const std::vector<int>& predicted,
                    double ranking_precision) {
  for (const int label : truth) ++classes_[label].truth;
  for (const int label : predicted) {
    ++classes_[label].predicted;
    if (!std::ranges::binary_search(truth, label)) continue;
    ++classes_[label].hits;
    ++all_.hits;
  }
  all_.truth += std::ssize(truth);
  all_.predicted += std::ssize(predicted);
  ++tracks_;
  if (truth == predicted) ++exact_;
  ranking_precision_ += ranking_precision;
}

Json LabelSets::describe(const std::vector<LabelSets>& folds,
                         const std::vector<std::string>& classes) {
  const auto f1 = [](const Counts& counts) {
    return ratio(2 * counts.hits, counts.truth + counts.predicted);
  };
  const auto macro_f1 = [&](const LabelSets& fold) {
    double sum = 0;
    for (const Counts& counts : fold.classes_) sum += f1(counts);
    return ratio(sum, std::ranges::count_if(fold.classes_, [](auto& counts) {
                   return counts.truth + counts.predicted > 0;
                 }));
  };
  Json per_genre = Json::object();
  for (size_t label = 0; label < classes.size(); ++label) {
    Counts total;
    for (const LabelSets& fold : folds) {
      const auto [hits, truth, predicted] = fold.classes_[label];
      total = {total.hits + hits, total.truth + truth, total.predicted + predicted};
    }
    per_genre[classes[label]] = describe_genre(total.hits, total.truth, total.predicted);
  }
  return {
      {"subset_accuracy",
       over_folds(folds, [](auto& fold) { return ratio(fold.exact_, fold.tracks_); })},
      {"micro_f1", over_folds(folds, [&](auto& fold) { return f1(fold.all_); })},
      {"macro_f1", over_folds(folds, macro_f1)},
      {"ranking_precision",
       over_folds(folds, [](auto& fold) { return ratio(fold.ranking_precision_, fold.tracks_); })},
      {"per_genre", per_genre}};
}

Json summarise(const std::vector<double>& folds) {
  const double mean = ratio(std::accumulate(folds.begin(), folds.end(), 0.0), std::ssize(folds));
  double squares = 0;
  for (const double value : folds) squares += (value - mean) * (value - mean);
  const Json deviation =
      folds.size() > 1 ? Json(std::sqrt(ratio(squares, std::ssize(folds) - 1))) : Json();
  return {{"mean", mean}, {"std", deviation}, {"folds", folds}};
}

Json describe_folds(const std::vector<Confusion>& folds, const std::vector<std::string>& classes) {
  Confusion total(classes.size());
  for (const Confusion& fold : folds) total += fold;
  // From the summed matrix: a small genre may have no test track in one of the folds.
  Json per_genre = Json::object();
  for (size_t label = 0; label < classes.size(); ++label) {
    per_genre[classes[label]] =
        describe_genre(total.counts()[label][label], total.support(label), total.predicted(label));
  }
  return {{"accuracy", over_folds(folds, &Confusion::accuracy)},
          {"macro_f1", over_folds(folds, &Confusion::macro_f1)},
          {"weighted_f1", over_folds(folds, &Confusion::weighted_f1)},
          {"per_genre", per_genre},
          {"confusion", total.counts()}};
}

}  // namespace mgc
