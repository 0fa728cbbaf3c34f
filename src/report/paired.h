#pragma once

// Paired tests between the rows of reports, as docs/trust.md describes them.

#include "mgc/report/report.h"

namespace mgc {

/// A row with what it made of each test track.
struct Contender {
  Contender(const Report& report, const ReportRow& row);

  const ReportRow* row;
  std::string title;
  Hits hits;
  TrackGroups groups;
  /// The mean over the tracks.
  double score = 0;
  /// Rows of one side do not meet each other, unless it is 0.
  size_t side = 0;

  /// Empty for votes on another model's probabilities, whose training is not known.
  std::string split;
  std::set<uint64_t> seeds;
  /// By a hash of their test tracks.
  std::map<std::string, FoldResult> folds;
};

using Pair = std::pair<const Contender*, const Contender*>;

struct Pairs {
  std::vector<Pair> comparable;
  /// What one of the other pairs would need.
  std::string obstacle;
};

/// In the order of the contenders. With `different_folds`, the same test tracks are enough.
Pairs find_pairs(const std::vector<Contender>& contenders, bool different_folds);

/// `with_best_only` leaves out the pairs whose first row is second in an earlier one.
std::vector<PairedTest> test_pairs(const std::vector<Pair>& pairs, bool with_best_only);

/// "0.0312", or "< 0.0001".
std::string format_p(double p, int decimals);

}  // namespace mgc
