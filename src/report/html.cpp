#include "mgc/report/html.h"

#include <set>

#include "report/markup.h"
#include "report/table.h"

namespace mgc {
namespace {

constexpr std::string_view page_start = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mgc report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { margin: 2em 0 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; border-bottom: 2px solid #222 }
th, td { padding: 2px 14px; text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal }
thead { border-block: 2px solid #222 }
tr.model { border-top: 1px solid #bbb }
.scroll { overflow-x: auto }
svg { max-width: 100%; height: auto; margin: 0 16px 16px 0; vertical-align: top }
footer { color: #666; margin-top: 2em; font-size: 13px }
</style>
</head>
<body>
)";

std::string format_table(const Table& table) {
  std::string text = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (const std::string& name : table.header) text += fmt::format("<th>{}</th>", name);
  text += "</tr></thead>\n<tbody>\n";
  for (const Table::Line& line : table.rows) {
    text += line.starts_group ? "<tr class=\"model\">" : "<tr>";
    for (const Cell& cell : line.cells) {
      text +=
          fmt::format(fmt::runtime(cell.mark == Mark::best_of_all ? "<td><strong>{}</strong></td>"
                                   : cell.mark == Mark::best_of_model ? "<td><u>{}</u></td>"
                                                                      : "<td>{}</td>"),
                      escape_xml(cell.text));
    }
    text += "</tr>\n";
  }
  return text + "</tbody>\n</table></div>\n";
}

// The data, and each machine that a row was computed on.
std::string format_footer(const Report& report) {
  std::set<std::string> lines;
  for (const ReportRow& row : report.rows()) {
    for (const Result* entry : row.entries) {
      const Environment& machine = entry->environment;
      if (machine.device.empty()) continue;
      lines.insert(fmt::format("Computed by mgc {} with LibTorch {} on {} ({}).", machine.mgc,
                               machine.libtorch, machine.device, machine.processor));
    }
  }
  std::string text;
  if (const std::optional<DatasetSummary>& dataset = report.results().dataset)
    text =
        fmt::format("{} tracks, and {} skipped as bad.", dataset->tracks, dataset->skipped.size());
  for (const std::string& line : lines) text += " " + line;
  return fmt::format("<footer>{}</footer>\n", escape_xml(text));
}

}  // namespace

std::string format_html(const Report& report, const std::vector<Plot>& plots) {
  const Table table(report);
  std::string page = fmt::format("{}<h1>{}</h1>\n<p>{} {}</p>\n{}<ul>\n", page_start,
                                 report.is_tagging() ? "Tagging" : "Genre classification",
                                 escape_xml(report.caption()), table.legend("underlined", "bold"),
                                 format_table(table));
  for (const std::string& note : report.notes())
    page += fmt::format("<li>{}</li>\n", escape_xml(note));
  page += "</ul>\n";
  std::string section;
  for (const Plot& plot : plots) {
    if (std::exchange(section, plot.section) != plot.section)
      page += fmt::format("<h2>{}</h2>\n<p>{}</p>\n", escape_xml(plot.section),
                          escape_xml(plot.explanation));
    page += plot.svg;
  }
  return page + format_footer(report) + "</body>\n</html>\n";
}

}  // namespace mgc
