// The outcome of `check`, in its three formats.

#include <algorithm>

#include "mgc/report/check.h"
#include "report/markup.h"
#include "report/table.h"

namespace mgc {
namespace {

// The measured and the expected accuracy of segments, the same of tracks, and the tolerance.
Row figures_of(const Verdict& verdict) {
  Row cells;
  for (const auto& points : {verdict.segment.measured, verdict.segment.expected,
                             verdict.track.measured, verdict.track.expected})
    cells.push_back(points ? fmt::format("{:.3f}", *points) : "-");
  cells.push_back(fmt::format("{}", verdict.tolerance));
  return cells;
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
    Row& row = rows.emplace_back(figures_of(verdict));
    row.insert(row.begin(), {verdict.status, verdict.name, verdict.layer});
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
    const Row cells = figures_of(verdict);
    const std::string figures =
        fmt::format("segments {} (expected {}), tracks {} (expected {}), tolerance {}", cells[0],
                    cells[1], cells[2], cells[3], cells[4]);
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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, expected, measured)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, name, layer, status, reason, tolerance, segment, track)

Json to_json(const std::vector<Verdict>& verdicts) {
  return {{"passed", count_passed(verdicts) == verdicts.size()}, {"rows", verdicts}};
}

}  // namespace mgc
