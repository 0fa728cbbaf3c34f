#include "mgc/eval/votes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mgc/core/error.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

size_t position_of(const std::string& name) {
  std::vector<std::string> names;
  for (const Rule& rule : all_rules()) {
    if (rule.name == name) return names.size();
    names.push_back(rule.name);
  }
  throw InputError("the rule \"{}\" is unknown. The rules are {}.", name,
                   list_some(names, names.size()));
}

// Totals that are equal on paper can differ in their last bits with the order of the segments.
void keep_leaders(std::vector<size_t>& candidates, std::span<const double> totals) {
  const double best =
      totals[std::ranges::max(candidates, {}, [&](size_t index) { return totals[index]; })];
  std::erase_if(candidates,
                [&](size_t index) { return best - totals[index] > 1e-12 * std::abs(best); });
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

std::vector<Rule> select_rules(std::string_view list) {
  std::vector<Rule> rules;
  for (const std::string& item : split(lower(list), ',')) {
    const Rule& rule = all_rules()[position_of(std::string(trim(item)))];
    if (std::ranges::find(rules, rule.name, &Rule::name) == rules.end()) rules.push_back(rule);
  }
  return rules;
}

Ballot::Ballot(size_t classes) : classes_(classes), totals_(all_rules().size() * classes) {}

int Ballot::add(std::span<const double> probabilities) {
  const auto first =
      static_cast<size_t>(std::ranges::max_element(probabilities) - probabilities.begin());
  double* total = totals_.data();
  for (const Rule& rule : all_rules()) {
    for (size_t index = 0; index < classes_; ++index)
      *total++ += rule.score(probabilities[index], index == first);
  }
  return static_cast<int>(first);
}

std::span<const double> Ballot::totals(const std::string& rule) const {
  return std::span(totals_).subspan(position_of(rule) * classes_, classes_);
}

int Ballot::winner(const std::string& rule) const {
  std::vector<size_t> candidates(classes_);
  std::iota(candidates.begin(), candidates.end(), 0);
  keep_leaders(candidates, totals(rule));
  keep_leaders(candidates, totals("sum"));
  return static_cast<int>(candidates.front());
}

}  // namespace mgc
