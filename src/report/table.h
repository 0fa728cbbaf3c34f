#pragma once

#include "mgc/io/csv.h"
#include "mgc/report/report.h"

namespace mgc {

enum class Mark { none, best_of_model, best_of_all };

struct Cell {
  std::string text;
  Mark mark = Mark::none;
};

/// A report's table, before it is written in any format.
struct Table {
  Row header;
  /// How many columns come before the figures.
  size_t names = 0;
  struct Line {
    /// The first is empty where it would repeat the label above.
    std::vector<Cell> cells;
    std::string label;
    /// A group is one model's layers, or ranked models that have the same folds.
    bool starts_group = false;
  };
  std::vector<Line> rows;
  /// Whether each mark occurs, and so wants explaining.
  bool marks_models = false;
  bool marks_all = false;

  explicit Table(const Report& report);

  /// A sentence on the marks, given the format's words for them; empty if there are none.
  [[nodiscard]] std::string legend(std::string_view best_of_model,
                                   std::string_view best_of_all) const;
};

/// Columns of plain text. The first `left` are aligned to the left, and the rest to the right.
std::string align_columns(const std::vector<Row>& rows, size_t left);

}  // namespace mgc
