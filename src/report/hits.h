#pragma once
// Which test tracks a row of results got right, from its predictions.csv.

#include "mgc/report/report.h"

namespace mgc {

struct TrackHits {
  std::string label;
  /// Over all the times that it was tested.
  Tally hits;
  /// How often it was taken for each other genre.
  std::map<std::string, int> mistakes;
  /// The folds that tested it, each as "SEED REPEAT FOLD".
  std::vector<std::string> folds;
};

/// By track id.
using Hits = std::map<std::string, TrackHits>;

/// A `selected` entry takes the rule that each of its folds chose.
Hits read_hits(const Report& report, const std::vector<const Json*>& entries);

}  // namespace mgc
