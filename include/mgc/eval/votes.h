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
std::vector<std::string> rule_names();
/// Its place among those.
size_t position_of_rule(const std::string& name);
/// The rules in a list such as "sum,product".
std::vector<Rule> select_rules(std::string_view list);

/// Refuses a list of several.
Rule select_rule(const std::string& name);

struct Standing {
  int ahead = 0;
  /// The classes that share the next place, and how many of those are the track's own.
  int tied = 0;
  int own = 0;

  /// The chance that one of its own is among the first `k`, if the tie is settled by lot.
  [[nodiscard]] double chance_in_top(int k) const;
};

/// The running totals of one track. Classes must be in order of name, which settles the last ties.
class Ballot {
 public:
  explicit Ballot(size_t classes);

  /// Counts one segment.
  void add(std::span<const double> probabilities);
  /// Counts any number of them: [segments, classes].
  void add(std::span<const float> probabilities);

  /// Counts all that `other` has, as if that were `weight` segments.
  void add(const Ballot& other, double weight);
  [[nodiscard]] bool is_empty() const { return weight_ == 0; }

  /// Lets all that is counted so far weigh `factor` times as much.
  void fade(double factor);
  /// A tie goes to the larger sum of probabilities, then to the first class.
  [[nodiscard]] int winner(const std::string& rule) const;
  /// Where the best of `labels`, which are ascending, stands if names settle no tie.
  [[nodiscard]] Standing standing(const std::string& rule, const std::vector<int>& labels) const;

  /// For each class.
  [[nodiscard]] std::span<const double> totals(const std::string& rule) const;
  /// The mean probability of each class.
  [[nodiscard]] std::vector<float> means() const;

  /// Where several may apply: the classes with a mean over a half, and the first in any case.
  [[nodiscard]] std::vector<int> likely_classes() const;

 private:
  size_t classes_;
  double weight_ = 0;
  std::vector<double> totals_;  // rules × classes
};

}  // namespace mgc
