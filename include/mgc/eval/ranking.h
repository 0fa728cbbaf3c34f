#pragma once

#include "mgc/eval/evaluation.h"

namespace mgc {

/// How well one fold's probabilities rank the tracks for each tag, as scikit-learn scores it.
struct TagRanking {
  struct Areas {
    double roc_auc = 0;
    double average_precision = 0;
  };

  /// It reads only the tracks' labels and probabilities.
  explicit TagRanking(const FoldOutcome& fold);

  /// By class. A tag that no track has, or every track, has no figures.
  std::map<int, Areas> by_tag;
  Areas mean;
  /// Each track's part in the mean ROC-AUC, which is their mean (DeLong and others, 1988). They
  /// stand for its hits in intervals and tests.
  std::vector<double> shares;
};

}  // namespace mgc
