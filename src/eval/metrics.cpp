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

double Confusion::precision(size_t label) const {
  return ratio(counts_[label][label], predicted(label));
}

double Confusion::recall(size_t label) const {
  return ratio(counts_[label][label], support(label));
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

Json summarise(const std::vector<double>& folds) {
  const double mean = ratio(std::accumulate(folds.begin(), folds.end(), 0.0), std::ssize(folds));
  double squares = 0;
  for (const double value : folds) squares += (value - mean) * (value - mean);
  const Json deviation =
      folds.size() > 1 ? Json(std::sqrt(ratio(squares, std::ssize(folds) - 1))) : Json();
  return {{"mean", mean}, {"std", deviation}, {"folds", folds}};
}

Json describe_folds(const std::vector<Confusion>& folds, const std::vector<std::string>& classes) {
  const auto over_folds = [&](auto figure) {
    std::vector<double> values(folds.size());
    std::ranges::transform(folds, values.begin(), figure);
    return summarise(values);
  };
  Confusion total(classes.size());
  for (const Confusion& fold : folds) total += fold;
  // From the summed matrix: a small genre may have no test track in one of the folds.
  Json per_genre = Json::object();
  for (size_t label = 0; label < classes.size(); ++label) {
    per_genre[classes[label]] = {{"precision", total.precision(label)},
                                 {"recall", total.recall(label)},
                                 {"f1", total.f1(label)},
                                 {"support", total.support(label)}};
  }
  return {{"accuracy", over_folds(&Confusion::accuracy)},
          {"macro_f1", over_folds(&Confusion::macro_f1)},
          {"weighted_f1", over_folds(&Confusion::weighted_f1)},
          {"per_genre", per_genre},
          {"confusion", total.counts()}};
}

}  // namespace mgc
