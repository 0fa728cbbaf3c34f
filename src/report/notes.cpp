// The sentences that stand around a report's table.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "mgc/core/text.h"
#include "mgc/report/report.h"
#include "report/trust.h"

namespace mgc {
namespace {

struct Oddity {
  std::string setting;
  std::string value;
  std::string meaning;
};

const std::vector<Oddity> oddities{
    {"split", "paper", "the published folds, with identical recordings and artists on both sides"},
    {"head", "paper-mlp", "a third hidden layer and batch norm, which the paper's text omits"},
    {"double_softmax", "true", "the loss applies softmax twice"},
    {"test_in_training_mode", "true",
     "tested with dropout on, and batch norm on the test fold's own statistics"},
    {"ast_first_window", "true", "AST hears only the first 10.24 s of a track"}};

using Labels = std::vector<std::string>;

// For one setting: the labels that have each of its values.
std::map<std::string, Labels> labels_by_value(const Report& report, const std::string& setting) {
  std::map<std::string, Labels> labels;
  for (const std::span<const ReportRow> group : report.groups()) {
    if (group[0].is_clean())
      labels[plain_text(group[0].settings.value(setting, Json()))].push_back(group[0].label);
  }
  return labels;
}

// The head and the split, and any other setting that differs between models with no label saying
// so.
void note_settings(const Report& report, std::vector<std::string>& notes) {
  const std::vector<ReportRow>& rows = report.rows();
  std::vector<std::string> shared;
  for (const auto& item : rows.front().settings.items()) {
    const std::string& key = item.key();
    auto labels = labels_by_value(report, key);
    labels.erase("");  // of the rows to which it does not apply
    if (labels.empty()) continue;
    const bool is_main = key == "head" || key == "split";
    if (labels.size() == 1) {
      const bool is_on =
          ((key == "pool" || key == "augment" || key == "fuse") && item.value() != "none") ||
          (key == "pieces" && item.value() != 1) ||
          ((key == "clip" || key == "epoch_size") && item.value() != 0) || item.value() == "fast";
      if ((is_main || is_on) && !item.value().is_null())
        shared.push_back(key + " " + labels.begin()->first);
      continue;
    }
    const auto shows_it = [&](auto& row) {
      return row.label.find(key + " ", row.name.size()) != std::string::npos;
    };
    const bool is_oddity = !is_main && std::ranges::count(oddities, key, &Oddity::setting) > 0;
    if (key == "model" || key == "taxonomy" || is_oddity || std::ranges::all_of(rows, shows_it))
      continue;
    std::vector<std::string> parts;
    parts.reserve(labels.size());
    for (const auto& [value, owners] : labels)
      parts.push_back(fmt::format("{} for {}", value, list_some(owners)));
    notes.push_back(fmt::format("The setting {} differs: {}.", key, fmt::join(parts, "; ")));
  }
  if (!shared.empty())
    notes.insert(notes.begin(), fmt::format("All rows have {}.", fmt::join(shared, " and ")));
}

void note_oddities(const Report& report, std::vector<std::string>& notes) {
  for (const auto& [setting, value, meaning] : oddities) {
    auto labels = labels_by_value(report, setting);
    if (!labels.contains(value)) continue;
    notes.push_back(fmt::format(
        "As published, {} is {}{}: {}.", setting, value == "true" ? "on" : value,
        labels.size() == 1 ? "" : fmt::format(" for {}", list_some(labels[value])), meaning));
  }
  if (report.paper_numbering()) {
    notes.emplace_back(
        "As published, paper_numbering is on: layer N is mgc's layer N-1, and the last is the "
        "model's final output.");
  }
}

void note_classes(const Report& report, std::vector<std::string>& notes) {
  const auto labels = labels_by_value(report, "taxonomy");
  for (const auto& [classes, owners] : labels) {
    if (classes.empty() || classes == "0") continue;
    notes.push_back(
        fmt::format("The genres are merged into {} classes{}, in each fold by its training tracks.",
                    classes, labels.size() == 1 ? "" : " for " + list_some(owners)));
  }
  if (report.rows().front().entries.front()->contains("multi_label"))
    notes.emplace_back(
        "A track may have several genres, and accuracy counts a guess of any of them as right.");
}

void note_unfinished(const Report& report, std::vector<std::string>& notes) {
  size_t jobs = 0;
  Labels labels;
  for (const auto* rows : {&report.rows(), &report.unfinished_rows()}) {
    for (const ReportRow& row : *rows) {
      jobs += row.unfinished;
      if (row.unfinished > 0 && std::ranges::count(labels, row.label) == 0)
        labels.push_back(row.label);
    }
  }
  if (jobs > 0)
    notes.push_back(fmt::format("Unfinished, and left out: {} of {}.", count_of(jobs, "job"),
                                list_some(labels)));
}

}  // namespace

std::string Report::caption() const {
  std::set<size_t> folds;
  std::set<size_t> seeds;
  for (const ReportRow& row : rows_) {
    folds.insert(row.entries[0]->at(Measure::accuracy(rule_).place).at("folds").size());
    seeds.insert(row.entries.size());
  }
  std::string text =
      has_votes() ? fmt::format("Accuracy in % of segments, and of tracks under the {} rule", rule_)
                  : "Accuracy in % of tracks";
  if (*folds.rbegin() > 1)
    text += fmt::format(": mean ± standard deviation over {} folds", span_of(folds));
  if (*seeds.rbegin() > 1) text += fmt::format(", averaged over {} seeds", span_of(seeds));
  return text + ".";
}

std::vector<std::string> Report::notes() const {
  std::vector<std::string> notes;
  note_settings(*this, notes);
  note_oddities(*this, notes);
  note_classes(*this, notes);
  std::ranges::move(describe_splits(entries()), std::back_inserter(notes));
  std::ranges::move(describe_balance(entries(), rule_), std::back_inserter(notes));
  std::map<Json, std::string> labels;
  for (const ReportRow& row : rows_) {
    for (const Json* entry : row.entries) {
      if (entry->contains("run")) labels.emplace(entry->at("run"), row.trained);
    }
  }
  for (const Json* entry : selections_)
    notes.push_back(describe_selection(*entry, selections_.size() > 1, labels));
  note_unfinished(*this, notes);
  return notes;
}

}  // namespace mgc
