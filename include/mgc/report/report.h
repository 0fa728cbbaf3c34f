#pragma once

#include "mgc/report/measure.h"

namespace mgc {

/// One model, layer and choice of settings under one condition, over its seeds.
struct ReportRow {
  /// The model's name, and in brackets the settings in which rows of that name differ.
  std::string label;
  /// The label without the condition.
  std::string trained;
  std::string condition = "clean";
  std::string name;
  std::string model;
  /// Empty for a model without layers.
  std::string layer;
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

  [[nodiscard]] bool is_clean() const { return condition == "clean"; }
  /// Of the tracks.
  [[nodiscard]] Figure accuracy(const std::string& rule) const;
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
};

/// The results of a sweep or a run, as the rows of the paper's tables.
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
  /// The rows that have no entry yet.
  [[nodiscard]] const std::vector<ReportRow>& unfinished_rows() const { return unfinished_rows_; }

  /// The rows, a run of them for each label.
  [[nodiscard]] std::vector<std::span<const ReportRow>> groups() const;
  /// Of each label, the row with the best track accuracy.
  [[nodiscard]] std::vector<const ReportRow*> best_rows() const;

  [[nodiscard]] bool has_votes() const;
  [[nodiscard]] bool has_layers() const;
  /// The columns after the accuracies.
  [[nodiscard]] std::vector<Measure> further_measures() const;
  [[nodiscard]] bool paper_numbering() const { return results_.paper_numbering; }
  /// "WavLM Large, layer 11", in the report's numbering.
  [[nodiscard]] std::string title_of(const ReportRow& row) const;
  /// What the figures are.
  [[nodiscard]] std::string caption() const;
  /// Sentences on how they were made: the head, the split, each deviation of the published code,
  /// what leaks, what was selected, and what is unfinished.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  void collect_rows();
  [[nodiscard]] Entries entries() const;
  void select(const Selection& selection);

  Results results_;
  fs::path folder_;
  std::string rule_;
  int top_k_;
  std::vector<ReportRow> rows_;
  std::vector<ReportRow> unfinished_rows_;
};

}  // namespace mgc
