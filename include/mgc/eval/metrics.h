#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "mgc/eval/uncertainty.h"

namespace mgc {

/// One figure over the folds, as a fraction.
struct Summary {
  double mean = 0;
  /// The sample standard deviation; nothing for a single fold.
  std::optional<double> deviation;
  std::vector<double> folds;
  /// At 95%, for the accuracy of tracks.
  std::optional<Interval> interval;
};

Summary summarise(const std::vector<double>& folds);

/// How often each true class was taken for each class. Only the pairs that occur are held.
struct Confusion {
  size_t classes = 0;
  std::map<std::pair<int, int>, int64_t> cells;

  void add(int truth, int predicted, int64_t count = 1) { cells[{truth, predicted}] += count; }
};

struct GenreScores {
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  int64_t support = 0;
  /// In tagging: the mean over the folds that have them.
  std::optional<double> roc_auc;
  std::optional<double> average_precision;
};

/// From the sum of the folds, since a small genre may have no test track in one of them.
using PerGenre = std::map<std::string, GenreScores>;

/// They are scikit-learn's, with zero for a ratio whose denominator is zero.
struct Scores {
  Summary accuracy;
  Summary macro_f1;
  Summary weighted_f1;
  PerGenre per_genre;
  /// Summed over the folds.
  Confusion confusion;

  static Scores of(const std::vector<Confusion>& folds, const std::vector<std::string>& classes);
  [[nodiscard]] int64_t support() const;
};

/// What a track is given in tagging, beside what it has. Both are ascending.
struct TaggedTrack {
  std::vector<int> truth;
  std::vector<int> predicted;
  double ranking_precision = 0;
};

struct TagScores {
  Summary subset_accuracy;
  Summary micro_f1;
  Summary macro_f1;
  Summary ranking_precision;
  PerGenre per_genre;
  /// See TagRanking. They are over the folds in which some tag has them.
  std::optional<Summary> roc_auc;
  std::optional<Summary> average_precision;

  static TagScores of(const std::vector<std::vector<TaggedTrack>>& folds,
                      const std::vector<std::string>& classes);
};

}  // namespace mgc
