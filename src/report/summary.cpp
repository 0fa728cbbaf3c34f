#include "mgc/report/summary.h"

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "mgc/experiment/results.h"
#include "mgc/report/measure.h"
#include "report/markup.h"
#include "report/trust.h"

namespace mgc {
namespace {

std::string format_title(const Json& entry, const Measure& accuracy, bool votes) {
  std::string title = entry.at("model");
  if (!entry.at("head").is_null()) {
    title += fmt::format(", head {}, split {}, seed {}", entry.at("head").get<std::string>(),
                         entry.at("split").get<std::string>(), entry.at("seed").dump());
  }
  if (const std::string pool = entry.value("pool", "none"); pool != "none")
    title += ", pool " + pool;
  if (const std::string augment = entry.value("augment", "none"); augment != "none")
    title += ", augment " + augment;
  if (const int pieces = entry.value("pieces", 1); pieces > 1)
    title += fmt::format(" in {} pieces", pieces);
  if (const std::string fuse = entry.value("fuse", "none"); fuse != "none")
    title += ", fuse " + fuse;
  if (const int classes = entry.value("taxonomy", 0); classes > 0)
    title += fmt::format(", genres merged into {}", classes);
  const size_t folds = entry.at(accuracy.place).at("folds").size();
  return fmt::format(
      "{}\nAccuracy in %{}: {}{}\n", title,
      folds > 1 ? fmt::format(", mean ± std over {} folds", folds) : "",
      votes ? "of segments, then of tracks under each vote" : "of tracks",
      entry.contains("multi_label") ? "; a guess of any of a track's genres is right" : "");
}

}  // namespace

std::string format_summary(const Json& results, int top_k) {
  std::vector<const Json*> entries;
  std::vector<const Json*> selections;
  for (const Json& entry : results.at("results"))
    (is_selection(entry) ? selections : entries).push_back(&entry);
  if (entries.empty()) return "";
  const Json& by_rule = entries[0]->at("track");
  const std::string rule = by_rule.contains("sum") ? "sum" : by_rule.begin().key();
  const bool votes = has_votes(*entries[0]);
  std::vector<Measure> measures;
  const auto add = [&](const std::string& title, const std::string& vote) {
    measures.emplace_back(Measure::accuracy(vote)).title = title;
  };
  votes ? add("segment", "segment") : add("accuracy", rule);
  for (const Rule& one : all_rules()) {
    if (votes && by_rule.contains(one.name)) add(one.name, one.name);
  }
  std::ranges::copy(further_measures(entries, rule, top_k), std::back_inserter(measures));

  const bool layers = has_layers(results);
  size_t condition_width = 0;
  size_t layer_width = 8;
  for (const Json* entry : entries) {
    layer_width = std::max(layer_width, plain_text(entry->at("layer")).size());
    if (!is_clean(*entry))
      condition_width =
          std::max({condition_width, size_t{10}, plain_text(entry->at("condition")).size()});
  }
  const auto condition_cell = [&](const std::string& cell) {
    return condition_width > 0 ? fmt::format("{:<{}}", cell, condition_width) : "";
  };
  std::string text = format_title(*entries[0], Measure::accuracy(rule), votes) +
                     fmt::format("\n{:<{}}", layers ? "layer" : "", layers ? layer_width : 0) +
                     condition_cell("condition");
  for (const Measure& measure : measures) text += fmt::format("{:>14}", lower(measure.title));
  text += fmt::format("{:>21}", votes ? "95% interval, " + rule : "95% interval");
  for (const Json* entry : entries) {
    text += '\n';
    if (layers)
      text +=
          fmt::format("{:<{}}", entry->at("layer").is_null() ? "-" : plain_text(entry->at("layer")),
                      layer_width);
    text += condition_cell(entry->value("condition", ""));
    for (const Measure& measure : measures)
      text += fmt::format("{:>14}", format_figure(measure.of({entry}), 1));
    text += fmt::format("{:>21}", format_interval({entry}, rule));
  }
  Row notes = describe_splits(entries);
  std::ranges::move(describe_balance(entries, rule), std::back_inserter(notes));
  for (const Json* entry : selections) notes.push_back(describe_selection(*entry, false));
  const Json* shown = selections.empty() ? entries[0] : selections[0];
  if (const std::optional<Figure> after = Measure::calibration(true).of({shown});
      after && (entries.size() == 1 || !selections.empty())) {
    notes.push_back(fmt::format("ECE: {:.1f}%, and {:.1f}% after temperature scaling.",
                                Measure::calibration(false).of({shown}).value_or(Figure()).mean,
                                after->mean));
  }
  text += notes.empty() ? "\n" : "\n\n";
  for (const std::string& note : notes) text += printable(note) + '\n';
  return text;
}

}  // namespace mgc
