#pragma once

#include <cstdint>
#include <vector>

#include "mgc/io/json.h"

namespace mgc {

/// Counts of true class (rows) against predicted class (columns). The figures are scikit-learn's,
/// with zero for a ratio whose denominator is zero.
class Confusion {
 public:
  explicit Confusion(size_t classes) : counts_(classes, std::vector<int64_t>(classes)) {}

  void add(int truth, int predicted) { ++counts_[truth][predicted]; }
  Confusion& operator+=(const Confusion& other);

  [[nodiscard]] const std::vector<std::vector<int64_t>>& counts() const { return counts_; }
  [[nodiscard]] int64_t support(size_t label) const;
  [[nodiscard]] double precision(size_t label) const;
  [[nodiscard]] double recall(size_t label) const;
  [[nodiscard]] double f1(size_t label) const;

  [[nodiscard]] double accuracy() const;
  /// Over the classes that occur, as truth or as prediction.
  [[nodiscard]] double macro_f1() const;
  [[nodiscard]] double weighted_f1() const;

 private:
  [[nodiscard]] int64_t predicted(size_t label) const;

  std::vector<std::vector<int64_t>> counts_;
};

/// {mean, std, folds}, where std is the sample standard deviation, and null for a single fold.
Json summarise(const std::vector<double>& folds);

/// Accuracy, both F1 scores and the figures of each genre over the folds, and the summed matrix.
Json describe_folds(const std::vector<Confusion>& folds, const std::vector<std::string>& classes);

}  // namespace mgc
