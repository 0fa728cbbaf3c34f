#include "mgc/eval/votes.h"

#include <algorithm>
#include <cmath>

#include "mgc/core/error.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// Totals that are equal on paper can differ in their last bits with the order of the segments.
int compare_classes(size_t first, size_t second, std::span<const double> totals,
                    std::span<const double> sums) {
  for (const std::span<const double> key : {totals, sums}) {
    const double lead = key[first] - key[second];
    if (std::abs(lead) > 1e-12 * std::abs(std::max(key[first], key[second])))
      return lead > 0 ? 1 : -1;
  }
  return 0;
}

}  // namespace

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules{
      {"majority", [](double /*probability*/, bool first) { return first ? 1.0 : 0.0; }},
      {"sum", [](double probability, bool /*first*/) { return probability; }},
      {"product",
       [](double probability, bool /*first*/) { return std::log(std::max(probability, 1e-12)); }},
      {"weighted", [](double probability, bool first) { return first ? probability : 0.0; }}};
  return rules;
}

size_t position_of_rule(const std::string& name) {
  const std::vector<Rule>& rules = all_rules();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  if (found != rules.end()) return static_cast<size_t>(found - rules.begin());
  std::vector<std::string> names(rules.size());
  std::ranges::transform(rules, names.begin(), &Rule::name);
  throw InputError("the rule \"{}\" is unknown. The rules are {}.", name,
                   list_some(names, names.size()));
}

std::vector<Rule> select_rules(std::string_view list) {
  std::vector<Rule> rules;
  for (const std::string& item : split(lower(list), ',')) {
    const Rule& rule = all_rules()[position_of_rule(std::string(trim(item)))];
    if (std::ranges::find(rules, rule.name, &Rule::name) == rules.end()) rules.push_back(rule);
  }
  return rules;
}

Ballot::Ballot(size_t classes) : classes_(classes), totals_(all_rules().size() * classes) {}

void Ballot::add(std::span<const double> probabilities) {
  const auto first =
      static_cast<size_t>(std::ranges::max_element(probabilities) - probabilities.begin());
  ++segments_;
  double* total = totals_.data();
  for (const Rule& rule : all_rules()) {
    for (size_t index = 0; index < classes_; ++index)
      *total++ += rule.score(probabilities[index], index == first);
  }
}

std::span<const double> Ballot::totals(const std::string& rule) const {
  return std::span(totals_).subspan(position_of_rule(rule) * classes_, classes_);
}

int Ballot::winner(const std::string& rule) const {
  const std::span<const double> own = totals(rule);
  const std::span<const double> sums = totals("sum");
  size_t best = 0;
  for (size_t other = 1; other < classes_; ++other) {
    if (compare_classes(other, best, own, sums) > 0) best = other;
  }
  return static_cast<int>(best);
}

Standing Ballot::standing(const std::string& rule, const std::vector<int>& labels) const {
  const auto compare = [own = totals(rule), sums = totals("sum")](int first, int second) {
    return compare_classes(static_cast<size_t>(first), static_cast<size_t>(second), own, sums);
  };
  const int best =
      std::ranges::max(labels, [&](int first, int second) { return compare(first, second) < 0; });
  Standing standing;
  for (int other = 0; other < static_cast<int>(classes_); ++other) {
    const int order = compare(other, best);
    if (order > 0) ++standing.ahead;
    if (order == 0) ++standing.tied;
    if (order == 0 && std::ranges::binary_search(labels, other)) ++standing.own;
  }
  return standing;
}

double Standing::chance_in_top(int k) const {
  double all_others = 1;
  for (int drawn = 0; drawn < k - ahead && all_others > 0; ++drawn)
    all_others *= 1 - static_cast<double>(own) / (tied - drawn);
  return 1 - all_others;
}

}  // namespace mgc
