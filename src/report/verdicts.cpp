// The outcome of `check`, in its three formats.

#include <algorithm>

#include "mgc/report/check.h"
#include "report/markup.h"
#include "report/table.h"

namespace mgc {
namespace {

std::string format_accuracy_or_dash(const std::optional<double>& points) {
  return points ? fmt::format("{:.3f}", *points) : "-";
}

Json to_json(const Comparison& figures) {
  return {{"expected", figures.expected ? Json(*figures.expected) : Json()},
          {"measured", figures.measured ? Json(*figures.measured) : Json()}};
}

size_t count_passed(const std::vector<Verdict>& verdicts) {
  return static_cast<size_t>(std::ranges::count_if(verdicts, &Verdict::passed));
}

}  // namespace

std::string format_verdicts(const std::vector<Verdict>& verdicts) {
  std::vector<Row> rows{
      {"Verdict", "Name", "Layer", "Segments", "Expected", "Tracks", "Expected", "Tolerance"}};
  std::string reasons;
  for (const Verdict& verdict : verdicts) {
    rows.push_back({verdict.status, verdict.name, verdict.layer,
                    format_accuracy_or_dash(verdict.segment.measured),
                    format_accuracy_or_dash(verdict.segment.expected),
                    format_accuracy_or_dash(verdict.track.measured),
                    format_accuracy_or_dash(verdict.track.expected),
                    fmt::format("{}", verdict.tolerance)});
    if (!verdict.passed())
      reasons +=
          printable(fmt::format("{}, layer {}: {}.", verdict.name, verdict.layer, verdict.reason)) +
          '\n';
  }
  return fmt::format("{}\n{}Rows passed: {} of {}.\n", align_columns(rows, 2), reasons,
                     count_passed(verdicts), verdicts.size());
}

std::string format_junit(const std::vector<Verdict>& verdicts) {
  std::string cases;
  for (const Verdict& verdict : verdicts) {
    const std::string figures =
        fmt::format("segments {} (expected {}), tracks {} (expected {}), tolerance {}",
                    format_accuracy_or_dash(verdict.segment.measured),
                    format_accuracy_or_dash(verdict.segment.expected),
                    format_accuracy_or_dash(verdict.track.measured),
                    format_accuracy_or_dash(verdict.track.expected), verdict.tolerance);
    cases += fmt::format(
        "    <testcase classname=\"{0}\" name=\"{0}, layer {1}\">\n      {2}\n    </testcase>\n",
        escape_xml(verdict.name), escape_xml(verdict.layer),
        verdict.passed() ? fmt::format("<system-out>{}</system-out>", figures)
                         : fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                                       verdict.status, escape_xml(verdict.reason), figures));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"mgc check\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"0\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      verdicts.size(), verdicts.size() - count_passed(verdicts), cases);
}

Json to_json(const std::vector<Verdict>& verdicts) {
  Json rows = Json::array();
  for (const Verdict& verdict : verdicts) {
    rows.push_back({{"name", verdict.name},
                    {"layer", verdict.layer},
                    {"status", verdict.status},
                    {"reason", verdict.reason},
                    {"tolerance", verdict.tolerance},
                    {"segment", to_json(verdict.segment)},
                    {"track", to_json(verdict.track)}});
  }
  return {{"passed", count_passed(verdicts) == verdicts.size()}, {"rows", rows}};
}

}  // namespace mgc
