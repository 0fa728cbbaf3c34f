#pragma once

#include "mgc/report/measure.h"

namespace mgc {

/// One model, layer and choice of settings under one condition, over its seeds.
struct ReportRow {
  /// The model's name, and in brackets the settings in which rows of that name differ.
  std::string label;
  /// The label without the condition.
  std::string trained;
  /// The label without the training size; and without the split too.
  std::string curve;
  std::string ranked_as;
  std::string condition = "clean";
  std::string name;
  std::string model;
  /// Empty for a model without layers, and `selected` where each fold chose its own.
  std::string layer;
  /// For a table: that layer, or all that were chosen.
  std::string layers_used;
  std::optional<int> paper_layer;
  /// Without the seed and the layer.
  Experiment settings;
  /// One for each seed.
  Entries entries;
  /// Seeds of this row that have no entry yet.
  size_t unfinished = 0;
  /// Why one of those failed, if one did.
  std::string error;

  /// False for handcrafted features and tables, whose one layer is `final`.
  bool has_layers = true;
  /// Whether the same row is there with more training tracks.
  bool is_reduced = false;

  [[nodiscard]] bool is_clean() const { return condition == "clean"; }
  [[nodiscard]] std::optional<Figure> figure(const Measure& measure) const {
    return measure.of(entries);
  }
};

struct Selection {
  /// See ModelFilter.
  std::string only;
  /// Empty for all.
  std::string layers;
  std::string rule = "sum";
  /// If 0, that of the results' config.
  int top_k = 0;
  /// For a probe: a row for each layer, in place of one for each model. `layers` implies it.
  bool all_layers = false;
};

/// How a row compares with another. The figures are fractions, of accuracy or of ROC-AUC.
struct PairedTest {
  const ReportRow* first = nullptr;
  const ReportRow* second = nullptr;
  double first_score = 0;
  double second_score = 0;
  /// At 95%, for the first score less the second.
  Interval interval;
  size_t tracks = 0;
  size_t groups = 0;
  bool same_folds = true;
  double p = 1;
  /// For all the pairs among which it was picked.
  double corrected_p = 1;
};

/// The results of runs, sweeps or probes, as the rows of a table.
class Report {
 public:
  /// `results` are those of `folder`.
  Report(Results results, fs::path folder, const Selection& selection = {});
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  [[nodiscard]] const Results& results() const { return results_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& rule() const { return rule_; }
  /// Those of one label stand together.
  [[nodiscard]] const std::vector<ReportRow>& rows() const { return rows_; }
  /// Whether the table ranks the models of a probe, each with the layers that its folds chose.
  [[nodiscard]] bool is_ranked() const { return is_ranked_; }
  /// The table's rows. Ranked ones that have the same folds stand together, the best first.
  [[nodiscard]] const std::vector<ReportRow>& shown() const { return is_ranked_ ? ranked_ : rows_; }
  /// The rows that have no entry yet.
  [[nodiscard]] const std::vector<ReportRow>& unfinished_rows() const { return unfinished_rows_; }

  /// The rows, a run of them for each label.
  [[nodiscard]] std::vector<std::span<const ReportRow>> groups() const;
  /// By the headline.
  [[nodiscard]] const ReportRow& best_of(std::span<const ReportRow> group) const;
  /// The ranked rows, or the best of each group.
  [[nodiscard]] std::vector<const ReportRow*> best_rows(bool with_reduced = false) const;

  /// By its second row, each shown row's test against the best that has the same folds. There are
  /// none where the predictions are gone, or among over 100 rows.
  [[nodiscard]] const std::map<const ReportRow*, PairedTest>& tests() const;

  [[nodiscard]] const Measure& headline() const { return headline_; }
  /// It is NaN if the row lacks it.
  [[nodiscard]] Figure headline_of(const ReportRow& row) const {
    return row.figure(headline_).value_or(Figure{NAN});
  }
  [[nodiscard]] bool is_tagging() const { return are_ranked_by_auc(entries()); }

  [[nodiscard]] bool has_votes() const;
  [[nodiscard]] bool has_layers() const;
  /// The columns after the headline.
  [[nodiscard]] std::vector<Measure> further_measures() const;
  [[nodiscard]] bool paper_numbering() const { return results_.paper_numbering; }
  /// "WavLM Large, layer 11", in the report's numbering.
  [[nodiscard]] std::string title_of(const ReportRow& row) const;
  /// What the figures are.
  [[nodiscard]] std::string caption() const;
  /// Sentences on how they were made: the head, the split, each deviation of the published code,
  /// what leaks, what was selected, and what is unfinished.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// Whether `read_hits` can read this result, which is no selection.
  [[nodiscard]] bool has_hits(const Result& result) const {
    return result.can_be_paired() && fs::exists(folder_ / result.run / "predictions.csv");
  }

 private:
  void collect_rows();
  void select(const Selection& selection);
  void rank();
  /// Those of the shown rows.
  [[nodiscard]] Entries entries() const;

  Results results_;
  fs::path folder_;
  std::string rule_;
  int top_k_;
  bool is_ranked_;
  Measure headline_;
  std::vector<ReportRow> rows_;
  std::vector<ReportRow> ranked_;
  mutable std::optional<std::map<const ReportRow*, PairedTest>> tests_;
  std::vector<ReportRow> unfinished_rows_;
};

}  // namespace mgc
