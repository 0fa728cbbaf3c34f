#pragma once

#include <span>
#include <string>
#include <vector>

namespace mgc {

/// A way to turn a track's segment probabilities into one genre: the class with the highest total
/// of `score` wins.
struct Rule {
  std::string name;
  /// One segment's score for a class, from its probability and whether the segment ranks it first.
  double (*score)(double probability, bool first);
};

/// majority, sum, product and weighted.
const std::vector<Rule>& all_rules();
/// Its place among those.
size_t position_of_rule(const std::string& name);
/// The rules in a list such as "sum,product".
std::vector<Rule> select_rules(std::string_view list);

/// The running totals of one track. Classes must be in order of name, which settles the last ties.
class Ballot {
 public:
  explicit Ballot(size_t classes);

  /// Counts one segment, and returns the class that it ranks first.
  int add(std::span<const double> probabilities);
  /// A tie goes to the larger sum of probabilities, then to the first class.
  [[nodiscard]] int winner(const std::string& rule) const;
  /// How many classes come before `label`, with ties settled in the same way.
  [[nodiscard]] int rank(const std::string& rule, int label) const;

  /// For each class.
  [[nodiscard]] std::span<const double> totals(const std::string& rule) const;
  [[nodiscard]] int64_t segments() const { return segments_; }

 private:
  size_t classes_;
  int64_t segments_ = 0;
  std::vector<double> totals_;  // rules × classes
};

}  // namespace mgc
