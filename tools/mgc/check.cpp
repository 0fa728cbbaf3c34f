#include "mgc/report/check.h"
#include "mgc/report/outputs.h"
#include "presets.h"
#include "shared_options.h"

namespace mgc::cli {

void check_command(Command& command) {
  std::string results;
  std::string expect;
  std::string junit;
  std::string only;
  double tolerance = 2.5;
  command.add({{"results", &results, "The folder of a sweep or a run", true},
               {"--expect", &expect,
                "A CSV as `report --format csv` writes it, or the preset table1 or table2", true},
               {"--tolerance",
                &tolerance,
                "In points, for rows that have none of their own",
                false,
                {{0, 100}}},
               {"--junit", &junit, "Also write the verdicts to this file, as JUnit XML"},
               only_option(only)});
  if (!command.parse(
          "Compare results with expected figures; exits with 1 on a miss or a missing row",
          "mgc check results --expect table1 --junit check.xml"))
    return;
  expect = find_preset(expect, "expected", ".csv");
  if (!junit.empty()) require_replaceable_junit(junit);
  const std::vector<Verdict> verdicts =
      check_results(Report(read_results(results), results), expect, tolerance, only);
  if (!junit.empty()) write_file(junit, format_junit(verdicts));
  command.print(to_json(verdicts), format_verdicts(verdicts));
  const auto failed = std::ranges::count_if(verdicts, std::not_fn(&Verdict::passed));
  if (failed > 0) {
    throw CheckFailed(
        fmt::format("{} of the {} rows of {} did not pass.", failed, verdicts.size(), expect));
  }
}

}  // namespace mgc::cli
