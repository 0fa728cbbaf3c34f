#include "report/table.h"

#include <algorithm>
#include <ranges>

#include "mgc/experiment/keys.h"
#include "report/markup.h"
#include "report/paired.h"

namespace mgc {
namespace {

/// A column of text.
struct Column {
  std::string title;
  std::function<std::string(const ReportRow&)> text;
};

// The published tables have three decimals.
int decimals_of(const Report& report) {
  return report.paper_numbering() ? 3 : 1;
}

std::vector<Measure> measures_of(const Report& report) {
  std::vector measures{report.headline()};
  if (!report.has_votes()) {
    if (!report.is_tagging()) measures[0].title = "Accuracy";
  } else {
    measures.insert(measures.begin(), Measure::accuracy("segment"));
    if (report.paper_numbering())
      std::tie(measures[0].title, measures[1].title) = std::pair{"Segments", "Aggregation"};
  }
  measures.append_range(report.further_measures());
  // Beside the tests, a page has room for ROC-AUC and average precision alone.
  if (report.is_ranked() && report.is_tagging()) measures.resize(2);
  return measures;
}

// Those between the label and the figures.
std::vector<Column> name_columns(const Report& report) {
  std::vector<Column> columns;
  const auto add_if_it_varies = [&](const Column& column) {
    const auto differs = [&](const ReportRow& row) {
      return column.text(row) != column.text(report.shown()[0]);
    };
    if (report.is_ranked() && std::ranges::any_of(report.shown(), differs))
      columns.push_back(column);
  };
  add_if_it_varies({"Split", [](const ReportRow& row) { return row.settings.protocol.split; }});
  add_if_it_varies({"Tracks per genre", [](const ReportRow& row) {
                      const int size = row.settings.protocol.train_size;
                      return size > 0 ? std::to_string(size) : "all";
                    }});
  if (!report.has_layers()) return columns;
  if (report.paper_numbering()) {
    columns.push_back({"Layer", [](const ReportRow& row) {
                         return row.paper_layer && row.has_layers ? std::to_string(*row.paper_layer)
                                                                  : "";
                       }});
  }
  columns.push_back({report.paper_numbering() ? "mgc layer" : "Layer",
                     [](const ReportRow& row) { return row.has_layers ? row.layers_used : ""; }});
  return columns;
}

// With a true minus sign, and none before a zero.
std::string format_points(double share) {
  const double points = std::round(1000 * share) / 10;
  return fmt::format("{}{:.1f}", points < 0 ? "−" : "", std::abs(points));
}

// Those after the figures.
std::vector<Column> trust_columns(const Report& report, const Measure& last) {
  std::vector<Column> columns;
  const std::string of = last.key == report.headline().key ? ""
                         : report.is_tagging()             ? ", ROC-AUC"
                                                           : ", accuracy";
  if (std::ranges::any_of(report.shown(),
                          [&](auto& row) { return report.headline_of(row).interval.has_value(); }))
    columns.push_back({"95% interval" + of, [&](const ReportRow& row) {
                         return format_interval(report.headline_of(row));
                       }});
  if (report.paper_numbering() || report.tests().empty()) return columns;
  const auto add = [&](const std::string& title,
                       const std::function<std::string(const PairedTest&)>& text) {
    columns.push_back({title, [&tests = report.tests(), text](const ReportRow& row) {
                         return tests.contains(&row) ? text(tests.at(&row)) : "";
                       }});
  };
  if (report.is_ranked()) {
    add("Gap to best", [](const PairedTest& test) {
      return fmt::format("{} ({} to {})", format_points(test.first_score - test.second_score),
                         format_points(test.interval.low), format_points(test.interval.high));
    });
  }
  add("p", [](const PairedTest& test) { return format_p(test.corrected_p, 3); });
  return columns;
}

}  // namespace

Table::Table(const Report& report) : header{"Model"} {
  const std::vector<Column> before = name_columns(report);
  const std::vector<Measure> measures = measures_of(report);
  const std::vector<Column> after = trust_columns(report, measures.back());
  header.append_range(before | std::views::transform(&Column::title));
  names = header.size();
  header.append_range(measures | std::views::transform(&Measure::title));
  header.append_range(after | std::views::transform(&Column::title));

  // Figures that print alike are equally the best.
  const auto printed = [&](const ReportRow& row, const Measure& measure) -> int64_t {
    const std::optional<Figure> figure = row.figure(measure);
    return figure ? std::llround(std::pow(10, decimals_of(report)) * figure->mean) : -1;
  };
  const auto is_best_of = [&](std::span<const ReportRow> rivals, const ReportRow& row,
                              const Measure& measure) {
    return rivals.size() > 1 && printed(row, measure) >= 0 &&
           std::ranges::none_of(rivals, [&](auto& rival) {
             return printed(rival, measure) > printed(row, measure);
           });
  };
  const auto belong_together = [&](const ReportRow& one, const ReportRow& next) {
    return report.is_ranked() ? draw_of(one.settings) == draw_of(next.settings)
                              : one.label == next.label;
  };
  for (const std::span<const ReportRow> group :
       report.shown() | std::views::chunk_by(belong_together)) {
    for (const ReportRow& row : group) {
      Line& line = rows.emplace_back(
          Line{{}, report.is_ranked() ? row.ranked_as : row.label, &row == group.data()});
      line.cells.push_back({line.starts_group || report.is_ranked() ? line.label : ""});
      for (const Column& column : before) line.cells.push_back({column.text(row)});
      for (const Measure& measure : measures) {
        Cell& cell =
            line.cells.emplace_back(Cell{format_figure(row.figure(measure), decimals_of(report))});
        if (is_best_of(report.is_ranked() ? group : report.shown(), row, measure)) {
          cell.mark = Mark::best_of_all;
          marks_all = true;
        } else if (is_best_of(group, row, measure)) {
          cell.mark = Mark::best_of_model;
          marks_models = true;
        }
      }
      for (const Column& column : after) line.cells.push_back({column.text(row)});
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
