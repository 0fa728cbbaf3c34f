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

 private:
  [[nodiscard]] std::span<const double> totals(const std::string& rule) const;

  size_t classes_;
  std::vector<double> totals_;  // rules × classes
};

}  // namespace mgc
