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

template <typename Number>
void add_scores(std::span<const Number> probabilities, double* total) {
  const Number* first = &*std::ranges::max_element(probabilities);
  for (const Rule& rule : all_rules()) {
    for (const Number& probability : probabilities)
      *total++ += rule.score(probability, &probability == first);
  }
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

std::vector<std::string> rule_names() {
  std::vector<std::string> names(all_rules().size());
  std::ranges::transform(all_rules(), names.begin(), &Rule::name);
  return names;
}

size_t position_of_rule(const std::string& name) {
  const std::vector<Rule>& rules = all_rules();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  if (found != rules.end()) return static_cast<size_t>(found - rules.begin());
  const std::vector<std::string> names = rule_names();
  throw InputError("the rule \"{}\" is unknown. The rules are {}.{}", name,
                   list_some(names, names.size()), did_you_mean(name, names));
}

Rule select_rule(const std::string& name) {
  const std::vector<Rule> rules = select_rules(name);
  if (rules.size() != 1) throw InputError("--rule takes one vote here, not {}.", name);
  return rules.front();
}

std::vector<Rule> select_rules(std::string_view list) {
  std::vector<Rule> rules;
  for (const std::string& item : split(lower(list), ',')) {
    const Rule& rule = all_rules()[position_of_rule(std::string(trim(item)))];
    if (!std::ranges::contains(rules, rule.name, &Rule::name)) rules.push_back(rule);
  }
  return rules;
}

Ballot::Ballot(size_t classes) : classes_(classes), totals_(all_rules().size() * classes) {}

void Ballot::add(std::span<const double> probabilities) {
  ++weight_;
  add_scores(probabilities, totals_.data());
}

void Ballot::add(std::span<const float> probabilities) {
  for (; !probabilities.empty(); probabilities = probabilities.subspan(classes_), ++weight_)
    add_scores(probabilities.first(classes_), totals_.data());
}

void Ballot::add(const Ballot& other, double weight) {
  if (other.is_empty()) return;
  for (size_t index = 0; index < totals_.size(); ++index)
    totals_[index] += other.totals_[index] * (weight / other.weight_);
  weight_ += weight;
}

void Ballot::fade(double factor) {
  weight_ *= factor;
  for (double& total : totals_) total *= factor;
}

std::vector<float> Ballot::means() const {
  std::vector<float> means(classes_);
  std::ranges::transform(totals("sum"), means.begin(),
                         [&](double sum) { return static_cast<float>(sum / weight_); });
  return means;
}

std::vector<int> Ballot::likely_classes() const {
  const int first = winner("sum");
  std::vector<int> likely;
  for (int label = 0; const double sum : totals("sum")) {
    if (label == first || 2 * sum > weight_) likely.push_back(label);
    ++label;
  }
  return likely;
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
