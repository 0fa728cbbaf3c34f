#include "mgc/report/tables.h"

#include <fmt/ranges.h>

#include "report/markup.h"
#include "report/table.h"

namespace mgc {
namespace {

// How a format writes a cell: each is a pattern around the escaped text.
struct Style {
  std::string (*escape)(std::string_view);
  std::array<std::string_view, 3> by_mark;

  [[nodiscard]] Row operator()(const std::vector<Cell>& cells) const {
    Row row;
    for (const Cell& cell : cells)
      row.push_back(
          fmt::format(fmt::runtime(by_mark.at(static_cast<size_t>(cell.mark))), escape(cell.text)));
    return row;
  }
};

// A row as the CSV and the JSON give it: each column's name and value.
std::vector<std::pair<std::string, Json>> values_of(const Report& report, const ReportRow& row,
                                                    const std::vector<Measure>& further) {
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  std::vector<std::pair<std::string, Json>> values{{"name", row.label},
                                                   {"paper_layer", or_null(row.paper_layer)},
                                                   {"model", row.model},
                                                   {"layer", row.layer}};
  std::vector measures{Measure::accuracy("segment"), Measure::accuracy(report.rule())};
  if (report.is_tagging()) measures.push_back(report.headline());
  measures.insert(measures.end(), further.begin(), further.end());
  for (const Measure& measure : measures) {
    const std::optional<Figure> figure = row.figure(measure);
    values.emplace_back(measure.key + "_mean", figure ? Json(figure->mean) : Json());
    values.emplace_back(measure.key + "_std", figure ? or_null(figure->deviation) : Json());
  }
  if (report.is_ranked()) {
    const std::optional<Interval> interval = report.headline_of(row).interval;
    values.emplace_back("interval_low", interval ? Json(interval->low) : Json());
    values.emplace_back("interval_high", interval ? Json(interval->high) : Json());
    values.emplace_back("chosen_layers", row.layers_used);
  }
  if (report.tests().empty()) return values;
  const auto found = report.tests().find(&row);
  const PairedTest test = found == report.tests().end() ? PairedTest() : found->second;
  for (const auto& [name, value] :
       {std::pair{"gap_mean", 100 * (test.first_score - test.second_score)},
        {"gap_low", 100 * test.interval.low},
        {"gap_high", 100 * test.interval.high},
        {"corrected_p", test.corrected_p}})
    values.emplace_back(name, test.first != nullptr ? Json(value) : Json());
  return values;
}

// The largest that fits an article's page, whose line holds about 64 small characters.
const char* latex_size(const Table& table) {
  size_t characters = 0;
  for (size_t column = 0; column < table.header.size(); ++column) {
    size_t widest = count_characters(table.header[column]);
    for (const Table::Line& line : table.rows)
      widest = std::max(widest, count_characters(line.cells[column].text));
    characters += widest;
  }
  if (table.rows.size() > 30 || characters > 70) return "\\scriptsize";
  return characters > 64 ? "\\footnotesize" : "\\small";
}

}  // namespace

std::string format_text(const Report& report) {
  const Table table(report);
  std::vector<Row> rows{table.header};
  for (const Table::Line& line : table.rows)
    rows.push_back(Style{printable, {"{}", "{} *", "{} **"}}(line.cells));
  // The marks hang to the right of the figures.
  for (Row& row : rows) {
    for (std::string& text : std::span(row).subspan(table.names))
      text.append(text.ends_with(" **") ? 0 : text.ends_with(" *") ? 1 : 3, ' ');
  }
  std::string text = fmt::format("{}\n\n{}\n", report.caption(), align_columns(rows, 1));
  if (table.marks_all) text += table.legend("marked *", "marked **") + '\n';
  for (const std::string& note : report.notes()) text += printable(note) + '\n';
  return text;
}

std::string format_markdown(const Report& report) {
  const Table table(report);
  std::string text =
      fmt::format("{}\n\n| {} |\n|---|", report.caption(), fmt::join(table.header, " | "));
  for (size_t column = 1; column < table.header.size(); ++column) text += "---:|";
  const Style style{escape_markdown, {"{}", "*{}*", "**{}**"}};
  for (const Table::Line& line : table.rows)
    text += fmt::format("\n| {} |", fmt::join(style(line.cells), " | "));
  text += "\n\n";
  if (table.marks_all) text += fmt::format("- {}\n", table.legend("in italics", "bold"));
  for (const std::string& note : report.notes())
    text += fmt::format("- {}\n", escape_markdown(note));
  return text;
}

std::string format_latex(const Report& report) {
  // A float cannot break across pages. This many rows, Table I's among them, fit on one.
  constexpr size_t rows_per_page = 48;
  const Table table(report);
  const Style style{escape_latex, {"{}", "\\underline{{{}}}", "{{\\boldmath\\textbf{{{}}}}}"}};
  Row header = table.header;
  std::ranges::transform(header, header.begin(), escape_latex);
  const std::string caption = escape_latex(report.caption() + (table.marks_all ? " " : "") +
                                           table.legend("underlined", "bold"));
  std::string text;
  for (size_t first = 0; first < table.rows.size(); first += rows_per_page) {
    const size_t end = std::min(table.rows.size(), first + rows_per_page);
    text += fmt::format(
        "\\begin{{table}}[htbp]\n\\centering\n\\caption{{{}}}\n\\medskip\n{}\n\\setlength{{"
        "\\tabcolsep}}{{4pt}}\n\\renewcommand{{"
        "\\arraystretch}}{{1.1}}\n\\begin{{tabular}}{{l{}}}\n\\hline\n{} \\\\\n",
        first == 0 ? caption : "Continued.", latex_size(table),
        std::string(table.header.size() - 1, 'r'), fmt::join(header, " & "));
    for (size_t index = first; index < end; ++index) {
      std::vector<Cell> cells = table.rows[index].cells;
      if (index == first) cells[0].text = table.rows[index].label;
      if (index == first || table.rows[index].starts_group) text += "\\hline\n";
      text += fmt::format("{} \\\\\n", fmt::join(style(cells), " & "));
    }
    text += "\\hline\n\\end{tabular}\n";
    if (const Row notes = report.notes(); end == table.rows.size() && !notes.empty()) {
      text += fmt::format("\\par\\smallskip\n\\parbox{{\\linewidth}}{{\\scriptsize {}}}\n",
                          escape_latex(fmt::format("{}", fmt::join(notes, " "))));
    }
    text += "\\end{table}\n";
  }
  return text;
}

std::string format_csv(const Report& report) {
  const std::vector<Measure> further = report.further_measures();
  std::string text;
  for (const ReportRow& row : report.shown()) {
    Row header;
    Row cells;
    for (const auto& [name, value] : values_of(report, row, further)) {
      header.push_back(name);
      cells.push_back(!value.is_number_float() ? plain_text(value)
                      : name == "corrected_p"  ? fmt::format("{:.3g}", value.get<double>())
                                               : fmt::format("{:.3f}", value.get<double>()));
    }
    text += (text.empty() ? csv_line(header) : "") + csv_line(cells);
  }
  return text;
}

Json to_json(const Report& report) {
  const std::vector<Measure> further = report.further_measures();
  Json rows = Json::array();
  for (const ReportRow& row : report.shown()) {
    Json& object = rows.emplace_back();
    for (const auto& [name, value] : values_of(report, row, further)) object[name] = value;
    if (const std::optional<Interval> interval = report.headline_of(row).interval)
      object[report.headline().key + "_interval"] = {interval->low, interval->high};
  }
  return {{"rule", report.rule()}, {"rows", rows}, {"notes", report.notes()}};
}

}  // namespace mgc
