#include "mgc/report/check.h"

#include "common_options.h"
#include "mgc/report/outputs.h"
#include "presets.h"

namespace mgc::cli {
namespace {

class CheckCommand : public Command {
 public:
  CheckCommand() {
    name = "check";
    summary = "Compare results with expected figures; exits with 1 on a miss or a missing row";
    example = "mgc check results --expect table1 --junit check.xml";
    options = {{"results", &results_, "The folder of a sweep or a run", true},
               {"--expect", &expect_,
                "A CSV as `report --format csv` writes it, or the preset table1 or table2", true},
               {"--tolerance",
                &tolerance_,
                "In points, for rows that have none of their own",
                false,
                {{0, 100}}},
               {"--junit", &junit_, "Also write the verdicts to this file, as JUnit XML"}};
    add_only_option(options, only_);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    expect_ = find_preset(expect_, "expected", ".csv");
    if (!junit_.empty()) require_replaceable_junit(junit_);
    const std::vector<Verdict> verdicts =
        check_results(Report(read_results(results_), results_), expect_, tolerance_, only_);
    if (!junit_.empty()) write_file(junit_, format_junit(verdicts));
    output_.print(to_json(verdicts), format_verdicts(verdicts));
    const auto failed = std::ranges::count_if(verdicts, std::not_fn(&Verdict::passed));
    if (failed > 0) {
      throw CheckFailed(
          fmt::format("{} of the {} rows of {} did not pass.", failed, verdicts.size(), expect_));
    }
  }

 private:
  OutputOption output_;
  std::string results_;
  std::string expect_;
  std::string junit_;
  std::string only_;
  double tolerance_ = 2.5;
};

}  // namespace

std::unique_ptr<Command> make_check_command() {
  return std::make_unique<CheckCommand>();
}

}  // namespace mgc::cli
