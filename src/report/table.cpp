#include "report/table.h"

#include <algorithm>

#include "report/markup.h"

namespace mgc {
namespace {

std::string format_figure(const Figure& figure) {
  return figure.deviation ? fmt::format("{:.3f} ± {:.3f}", figure.mean, *figure.deviation)
                          : fmt::format("{:.3f}", figure.mean);
}

// Figures that print alike are equally the best.
int64_t printed(const ReportRow& row, const std::string& vote) {
  return std::llround(1000 * row.accuracy(vote).mean);
}

int64_t best_of(std::span<const ReportRow> rows, const std::string& vote) {
  int64_t best = 0;
  for (const ReportRow& row : rows) best = std::max(best, printed(row, vote));
  return best;
}

}  // namespace

Table::Table(const Report& report) : header{"Model", "Layer"} {
  if (report.paper_numbering()) header.emplace_back("mgc layer");
  header.insert(header.end(), {"Segments", "Aggregation"});
  for (const ReportRow& row : report.rows()) {
    const bool opens_group = rows.empty() || (&row - 1)->label != row.label;
    std::vector<Cell>& cells = rows.emplace_back(1, Cell{opens_group ? row.label : ""});
    if (report.paper_numbering())
      cells.push_back({row.paper_layer ? std::to_string(*row.paper_layer) : ""});
    cells.push_back({row.layer});
  }
  for (const std::string& vote : {std::string("segment"), report.rule()}) {
    const int64_t best_of_all = best_of(report.rows(), vote);
    auto cells = rows.begin();
    for (const std::span<const ReportRow> group : report.groups()) {
      const int64_t best_of_model = best_of(group, vote);
      for (const ReportRow& row : group) {
        Cell& cell = (cells++)->emplace_back(Cell{format_figure(row.accuracy(vote))});
        if (rows.size() > 1 && printed(row, vote) == best_of_all) {
          cell.mark = Mark::best_of_all;
          marks_all = true;
        } else if (group.size() > 1 && printed(row, vote) == best_of_model) {
          cell.mark = Mark::best_of_model;
          marks_models = true;
        }
      }
    }
  }
}

std::string Table::legend(std::string_view best_of_model, std::string_view best_of_all) const {
  if (!marks_all) return "";
  return fmt::format(
      "The best of each column is {}{}.", best_of_all,
      marks_models ? fmt::format(", and each other model's best is {}", best_of_model) : "");
}

std::string align_columns(const std::vector<Row>& rows, size_t left) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], count_characters(row[column]));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += fmt::format(fmt::runtime(column < left ? "{:<{}}   " : "{:>{}}   "),
                          printable(row[column]), widths[column]);
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace mgc
