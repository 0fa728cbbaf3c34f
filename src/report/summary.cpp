#include "mgc/report/summary.h"

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "report/markup.h"
#include "report/table.h"
#include "report/trust.h"
#include "report/wording.h"

namespace mgc {
namespace {

std::string format_title(const Result& entry) {
  const Experiment& experiment = entry.experiment;
  std::string title = entry.model;
  for (const Setting& setting : all_settings()) {
    const bool is_main = setting.key == "head" || setting.key == "split" || setting.key == "seed";
    if (is_main ? !entry.folds.empty()
                : !is_in_the_table(setting) && departs_from_default(setting, experiment))
      title += ", " + phrase_of(setting, experiment);
  }
  const size_t folds = entry.any_rule().accuracy.folds.size();
  return fmt::format("{}\n{} (%){}\n", title,
                     entry.is_ranked_by_auc() ? "ROC-AUC and average precision, averaged over tags"
                     : entry.has_votes() ? "Segment accuracy, then track accuracy under each vote"
                                         : "Track accuracy",
                     folds > 1 ? fmt::format(", mean ± std over {} folds", folds) : "");
}

}  // namespace

std::string format_summary(const Results& results, int top_k) {
  Entries entries;
  for (const Result& entry : results.results) entries.push_back(&entry);
  if (entries.empty()) return "";
  const std::vector<Result>& selections = results.selections;
  const std::map<std::string, Scores>& by_rule = entries[0]->track;
  const std::string rule = entries[0]->main_rule();
  const Measure headline = Measure::headline(entries, rule);
  const bool votes = entries[0]->has_votes() && !are_ranked_by_auc(entries);
  std::vector<Measure> measures;
  const auto add = [&](const std::string& title, const std::string& vote) {
    measures.emplace_back(Measure::accuracy(vote)).title = title;
  };
  if (are_ranked_by_auc(entries)) {
    measures.push_back(headline);
  } else {
    votes ? add("segment", "segment") : add("accuracy", rule);
  }
  for (const Rule& one : all_rules()) {
    if (votes && by_rule.contains(one.name)) add(one.name, one.name);
  }
  std::ranges::copy(further_measures(entries, rule, top_k), std::back_inserter(measures));

  const bool layers = has_layers(*entries[0]);
  const bool conditions = !std::ranges::all_of(entries, &Result::is_clean);
  std::vector<Row> rows;
  const auto begin_row = [&](const std::string& layer, const std::string& condition) {
    rows.push_back(layers ? Row{layer} : Row());
    if (conditions) rows.back().push_back(condition);
  };
  begin_row("layer", "condition");
  const size_t names = rows[0].size();
  for (const Measure& measure : measures) rows[0].push_back(lower(measure.title));
  rows[0].push_back(votes                        ? "95% interval, " + rule
                    : are_ranked_by_auc(entries) ? "95% interval, roc-auc"
                                                 : "95% interval");
  for (const Result* entry : entries) {
    begin_row(entry->layer.empty() ? "-" : entry->layer, entry->condition);
    for (const Measure& measure : measures)
      rows.back().push_back(format_figure(measure.of({entry}), 1));
    rows.back().push_back(format_interval(headline.of({entry})));
  }
  std::string text = format_title(*entries[0]) + '\n' + align_columns(rows, names) + '\n';
  Row notes = describe_splits(entries);
  std::ranges::move(describe_balance(entries, rule), std::back_inserter(notes));
  for (const Result& entry : selections) notes.push_back(describe_selection(entry, results));
  const Result* shown = selections.empty() ? entries[0] : selections.data();
  if (const std::optional<Figure> after = Measure::calibration(true).of({shown});
      after && (entries.size() == 1 || !selections.empty())) {
    notes.push_back(fmt::format("ECE: {:.1f}%, and {:.1f}% after temperature scaling.",
                                Measure::calibration(false).of({shown}).value_or(Figure()).mean,
                                after->mean));
  }
  for (const std::string& note : notes) text += printable(note) + '\n';
  return text;
}

}  // namespace mgc
