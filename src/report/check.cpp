#include "mgc/report/check.h"

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/experiment/model_filter.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

// pandas and spreadsheets turn a column with empty cells into 2.0.
std::string read_layer(const CsvReader& csv) {
  const std::optional<double> number = csv.try_number(csv.find_column("layer").value_or(0));
  return number ? fmt::format("{}", *number) : lower(csv.cell("layer"));
}

std::optional<double> read_points(const CsvReader& csv, const std::string& name) {
  const std::optional<size_t> column = csv.find_column(name);
  if (!column || is_missing(csv.cell(*column))) return std::nullopt;
  const double value = csv.number(*column);
  if (value < 0 || value > 100)
    throw InputError("{}: {} is {}, and must be from 0 to 100.", csv.where(), name,
                     csv.cell(*column));
  return value;
}

const ReportRow* find_row(const std::vector<ReportRow>& rows, const Verdict& verdict) {
  for (const bool any_case : {false, true}) {
    const auto found = std::ranges::find_if(rows, [&](const ReportRow& row) {
      return row.layer == verdict.layer &&
             (any_case ? name_key(row.label) == name_key(verdict.name) : row.label == verdict.name);
    });
    if (found != rows.end()) return &*found;
  }
  return nullptr;
}

std::string explain_absence(const Report& report, const Verdict& verdict,
                            const std::string& model) {
  if (const ReportRow* row = find_row(report.unfinished_rows(), verdict))
    return row->error.empty()
               ? "its job is unfinished"
               : "its job failed: " + row->error.substr(0, row->error.find_last_not_of('.') + 1);
  std::vector<std::string> near;
  for (const ReportRow& row : report.rows()) {
    if (row.layer == verdict.layer &&
        (name_key(row.name) == name_key(verdict.name) || row.model == model))
      near.push_back(fmt::format("\"{}\"", row.label));
  }
  return near.empty() ? "the results have no such row" : "the results call it " + list_some(near);
}

void judge(Verdict& verdict, const ReportRow& row) {
  if (const auto segments = row.figure(Measure::accuracy("segment")))
    verdict.segment.measured = segments->mean;
  verdict.track.measured = row.figure(Measure::accuracy("sum")).value_or(Figure{NAN}).mean;
  std::vector<std::string> misses;
  for (const auto& [name, figures] :
       {std::pair{"segments", verdict.segment}, {"tracks", verdict.track}}) {
    if (figures.expected && !figures.measured)
      misses.push_back(fmt::format("there is no figure for {}", name));
    if (!figures.expected || !figures.measured) continue;
    const double gap = *figures.measured - *figures.expected;
    // Pinned figures have three decimals, and their rounding is no miss.
    if (std::abs(gap) > verdict.tolerance + 0.000501)
      misses.push_back(
          fmt::format("{} are {:.3f} points {}", name, std::abs(gap), gap > 0 ? "above" : "below"));
  }
  verdict.status = misses.empty() ? "ok" : "miss";
  verdict.reason = list_some(misses);
  if (row.unfinished > 0) {
    verdict.status = "missing";
    verdict.reason = fmt::format("{} of its {} seeds unfinished", row.unfinished,
                                 row.unfinished + row.entries.size());
  }
}

}  // namespace

std::vector<Verdict> check_results(const Report& report, const fs::path& expected, double tolerance,
                                   const std::string& only) {
  CsvReader csv(expected, {"name", "layer", "segment_mean", "track_mean"});
  for (const std::string& column : csv.header()) {
    if (lower(column) != "tolerance" && lower(column).starts_with("tol"))
      throw InputError("{} has the column \"{}\". If it holds tolerances, call it tolerance.",
                       expected.string(), column);
  }
  ModelFilter filter(only);
  std::vector<Verdict> verdicts;
  while (csv.next()) {
    Verdict verdict{csv.filled_cell("name"),
                    read_layer(csv),
                    read_points(csv, "tolerance").value_or(tolerance),
                    {read_points(csv, "segment_mean")},
                    {read_points(csv, "track_mean")}};
    if (!verdict.segment.expected && !verdict.track.expected)
      throw InputError("{} has neither a segment_mean nor a track_mean.", csv.where());
    if (!filter.accepts(verdict.name, csv.cell("model"))) continue;
    if (const ReportRow* row =
            find_row(verdict.layer == "selected" ? report.shown() : report.rows(), verdict)) {
      judge(verdict, *row);
    } else {
      verdict.status = "missing";
      verdict.reason = explain_absence(report, verdict, csv.cell("model"));
    }
    verdicts.push_back(std::move(verdict));
  }
  filter.require_all_matched(expected.string());
  if (verdicts.empty()) throw InputError("{} has no rows to check.", expected.string());
  return verdicts;
}

}  // namespace mgc
