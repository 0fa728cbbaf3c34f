// The sentences that stand around a report's table.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "mgc/core/text.h"
#include "mgc/experiment/probe.h"
#include "mgc/report/report.h"
#include "report/trust.h"
#include "report/wording.h"

namespace mgc {
namespace {

using Labels = std::vector<std::string>;

// For one setting: the labels that have each of its values.
std::map<std::string, Labels> labels_by_value(const Report& report, const Setting& setting) {
  std::map<std::string, Labels> labels;
  for (const std::span<const ReportRow> group : report.groups()) {
    if (group[0].is_clean())
      labels[plain_text(setting.get(group[0].settings))].push_back(group[0].label);
  }
  return labels;
}

// The head, the split and what else all rows have but by default, and any setting that differs
// between models with no label saying so.
void note_settings(const Report& report, std::vector<std::string>& notes) {
  const std::vector<ReportRow>& rows = report.rows();
  HeadSettings probe{.name = ""};
  Row shared;
  for (const Setting& setting : all_settings()) {
    const std::string& key = setting.key;
    auto labels = labels_by_value(report, setting);
    labels.erase("");
    const bool has_own_note =
        key == "taxonomy" || key == "multi_label" || setting.deviation.value == "true";
    if (labels.empty() || is_in_the_table(setting) || has_own_note) continue;
    if (key == "validate" && report.is_ranked()) continue;  // which the caption says
    if (labels.size() == 1) {
      const std::string& value = labels.begin()->first;
      const Experiment& owner =
          std::ranges::find(rows, labels[value][0], &ReportRow::label)->settings;
      if (key == "head" || key == "pool")
        (key == "head" ? probe.name : probe.pool) = value;
      else if (key == "split")
        shared.push_back(describe_split(value));
      else if (key == "max_seconds" && owner.features.max_seconds > 0)
        shared.push_back(fmt::format("the first {} s of each track", owner.features.max_seconds));
      else if (key == "train_size" && owner.protocol.train_size > 0)
        shared.push_back(count_of(owner.protocol.train_size, "training track") + " of each genre");
      else if (departs_from_default(setting, owner))
        shared.push_back(phrase_of(setting, owner));
      continue;
    }
    const auto shows_it = [&](auto& row) {
      return row.label.find(key + " ", row.name.size()) != std::string::npos;
    };
    // Each kind of model has a resampler of its own.
    const auto is_chosen = [&](auto& row) { return departs_from_default(setting, row.settings); };
    if (std::ranges::all_of(rows, shows_it) ||
        (key == "resampler" && std::ranges::none_of(rows, is_chosen)))
      continue;
    std::vector<std::string> parts;
    parts.reserve(labels.size());
    for (const auto& [value, owners] : labels)
      parts.push_back(fmt::format("{} for {}", value, list_some(owners)));
    notes.push_back(fmt::format("The setting {} differs: {}.", key, fmt::join(parts, "; ")));
  }
  if (!probe.name.empty() || probe.pool != "none")
    shared.insert(shared.begin(), describe_probe(probe));
  if (!shared.empty())
    notes.insert(notes.begin(), fmt::format("All rows: {}.", fmt::join(shared, "; ")));
}

void note_deviations(const Report& report, std::vector<std::string>& notes) {
  for (const Setting& setting : all_settings()) {
    const auto& [value, meaning] = setting.deviation;
    auto labels = labels_by_value(report, setting);
    if (value.empty() || !labels.contains(value)) continue;
    notes.push_back(fmt::format(
        "As published, {} is {}{}: {}.", setting.key, value == "true" ? "on" : value,
        labels.size() == 1 ? "" : fmt::format(" for {}", list_some(labels[value])), meaning));
  }
  if (report.paper_numbering()) {
    notes.emplace_back(
        "As published, paper_numbering is on: layer N is mgc's layer N-1, and the last is the "
        "model's final output.");
  }
}

void note_classes(const Report& report, std::vector<std::string>& notes) {
  const auto labels = labels_by_value(report, setting_named("taxonomy"));
  for (const auto& [classes, owners] : labels) {
    if (classes.empty() || classes == "0") continue;
    notes.push_back(
        fmt::format("The genres are merged into {} classes{}, in each fold by its training tracks.",
                    classes, labels.size() == 1 ? "" : " for " + list_some(owners)));
  }
  if (report.is_tagging()) {
    notes.emplace_back(
        "ROC-AUC and average precision leave out a tag in a fold where no test track has it, or "
        "every one.");
  } else if (report.rows().front().entries.front()->tagging)
    notes.emplace_back(
        "A track may have several genres, and accuracy counts a guess of any of them as right.");
}

void note_tests(const Report& report, std::vector<std::string>& notes) {
  if (report.paper_numbering() || report.tests().empty()) return;
  notes.push_back(
      fmt::format("{}p is from a paired test against the best row with the same folds, with Holm's "
                  "correction for all pairs.",
                  report.is_ranked() ? "The gap is in points, with its 95% interval; " : ""));
}

void note_unfinished(const Report& report, std::vector<std::string>& notes) {
  size_t jobs = 0;
  Labels labels;
  for (const auto* rows : {&report.rows(), &report.unfinished_rows()}) {
    for (const ReportRow& row : *rows) {
      jobs += row.unfinished;
      if (row.unfinished > 0 && !std::ranges::contains(labels, row.label))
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
  for (const ReportRow& row : shown()) {
    folds.insert(row.entries[0]->any_rule().accuracy.folds.size());
    seeds.insert(row.entries.size());
  }
  std::string text =
      is_tagging() ? "ROC-AUC and average precision (%), averaged over tags"
      : has_votes()
          ? fmt::format("Segment accuracy, and track accuracy under the {} rule (%)", rule_)
          : "Track accuracy (%)";
  if (is_ranked_ && has_layers() &&
      std::ranges::any_of(entries(), [](const Result* entry) { return entry->candidates > 1; }))
    text += " with each model's layer chosen on validation tracks";
  if (*folds.rbegin() > 1) text += fmt::format(", mean ± std over {} folds", span_of(folds));
  if (*seeds.rbegin() > 1) text += fmt::format(", averaged over {} seeds", span_of(seeds));
  return text + ".";
}

std::vector<std::string> Report::notes() const {
  std::vector<std::string> notes;
  note_settings(*this, notes);
  if (!results_.protocol.empty()) notes.insert(notes.begin(), describe_protocol(results_.protocol));
  note_tests(*this, notes);
  note_deviations(*this, notes);
  note_classes(*this, notes);
  std::ranges::move(describe_splits(entries()), std::back_inserter(notes));
  std::ranges::move(describe_balance(entries(), rule_), std::back_inserter(notes));
  std::map<const Result*, std::string> labels;
  for (const ReportRow& row : rows_) {
    for (const Result* entry : row.entries) labels.emplace(entry, row.trained);
  }
  for (const Result& selection : results_.selections) {
    if (!is_ranked_) notes.push_back(describe_selection(selection, results_, labels));
  }
  note_unfinished(*this, notes);
  return notes;
}

}  // namespace mgc
