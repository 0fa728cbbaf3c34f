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
Summary over_folds(const std::vector<Fold>& folds, Figure figure) {
  std::vector<double> values(folds.size());
  std::ranges::transform(folds, values.begin(), figure);
  return summarise(values);
}

/// How often one class was the truth, was predicted, and was both.
struct ClassCounts {
  int64_t hits = 0;
  int64_t truth = 0;
  int64_t predicted = 0;
};

using Counts = std::vector<ClassCounts>;

ClassCounts operator+(const ClassCounts& first, const ClassCounts& second) {
  return {first.hits + second.hits, first.truth + second.truth, first.predicted + second.predicted};
}

ClassCounts total_of(const Counts& counts) {
  ClassCounts total;
  for (const ClassCounts& one : counts) total = total + one;
  return total;
}

double f1(const ClassCounts& counts) {
  return ratio(2 * counts.hits, counts.truth + counts.predicted);
}

// Over the classes that occur, as truth or as prediction.
double macro_f1(const Counts& counts) {
  double sum = 0;
  for (const ClassCounts& one : counts) sum += f1(one);
  return ratio(
      sum, std::ranges::count_if(counts, [](auto& one) { return one.truth + one.predicted > 0; }));
}

double weighted_f1(const Counts& counts) {
  double sum = 0;
  for (const ClassCounts& one : counts) sum += f1(one) * static_cast<double>(one.truth);
  return ratio(sum, total_of(counts).truth);
}

double accuracy(const Counts& counts) {
  const ClassCounts total = total_of(counts);
  return ratio(total.hits, total.truth);
}

PerGenre score_genres(const std::vector<Counts>& folds, const std::vector<std::string>& classes) {
  PerGenre genres;
  for (size_t label = 0; label < classes.size(); ++label) {
    ClassCounts sum;
    for (const Counts& fold : folds) sum = sum + fold[label];
    genres[classes[label]] = {ratio(sum.hits, sum.predicted), ratio(sum.hits, sum.truth), f1(sum),
                              sum.truth};
  }
  return genres;
}

}  // namespace

Summary summarise(const std::vector<double>& folds) {
  Summary summary{
      .mean = ratio(std::accumulate(folds.begin(), folds.end(), 0.0), std::ssize(folds)),
      .folds = folds};
  double squares = 0;
  for (const double value : folds) squares += (value - summary.mean) * (value - summary.mean);
  if (folds.size() > 1) summary.deviation = std::sqrt(ratio(squares, std::ssize(folds) - 1));
  return summary;
}

Scores Scores::of(const std::vector<Confusion>& folds, const std::vector<std::string>& classes) {
  Confusion total{classes.size()};
  std::vector<Counts> counts;
  for (const Confusion& fold : folds) {
    Counts& own = counts.emplace_back(classes.size());
    for (const auto& [cell, count] : fold.cells) {
      const auto [truth, predicted] = cell;
      total.add(truth, predicted, count);
      own[truth].truth += count;
      own[predicted].predicted += count;
      if (truth == predicted) own[truth].hits += count;
    }
  }
  return {over_folds(counts, mgc::accuracy), over_folds(counts, mgc::macro_f1),
          over_folds(counts, mgc::weighted_f1), score_genres(counts, classes), std::move(total)};
}

int64_t Scores::support() const {
  int64_t count = 0;
  for (const auto& [name, genre] : per_genre) count += genre.support;
  return count;
}

TagScores TagScores::of(const std::vector<std::vector<TaggedTrack>>& folds,
                        const std::vector<std::string>& classes) {
  std::vector<Counts> counts;
  std::vector<double> exact;
  std::vector<double> precision;
  for (const std::vector<TaggedTrack>& fold : folds) {
    Counts& own = counts.emplace_back(classes.size());
    int64_t matches = 0;
    double sum = 0;
    for (const TaggedTrack& track : fold) {
      for (const int label : track.truth) ++own[label].truth;
      for (const int label : track.predicted) {
        ++own[label].predicted;
        if (std::ranges::binary_search(track.truth, label)) ++own[label].hits;
      }
      if (track.truth == track.predicted) ++matches;
      sum += track.ranking_precision;
    }
    exact.push_back(ratio(matches, std::ssize(fold)));
    precision.push_back(ratio(sum, std::ssize(fold)));
  }
  return {summarise(exact), over_folds(counts, [](auto& fold) { return f1(total_of(fold)); }),
          over_folds(counts, mgc::macro_f1), summarise(precision), score_genres(counts, classes)};
}

}  // namespace mgc
