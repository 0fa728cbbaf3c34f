#include <fmt/ranges.h>

#include "common_options.h"
#include "mgc/experiment/sweep.h"
#include "overwriting.h"

namespace mgc::cli {
namespace {

class AggregateCommand : public Command {
 public:
  AggregateCommand() {
    name = "aggregate";
    summary = "Vote on segment probabilities, from a run or from any model's CSV";
    example = "mgc aggregate segments.csv --rule sum,product --out votes";
    options = {{"input", &input_,
                "A run's folder, or a CSV of track,label and a column for each genre", true},
               {"--rule", &rules_, "The votes to take"},
               {"--out", &out_, "A folder for predictions.csv and results.json"}};
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    const std::vector<Rule> rules = select_rules(rules_);
    const fs::path out = out_;
    if (!out.empty()) {
      if (fs::exists(out / "heads"))
        throw InputError("{} holds a run, which would be overwritten. Choose another --out.", out_);
      require_no_input(out / "predictions.csv", {input_});
      require_free_for_results(out);
    }
    if (is_sweep_folder(input_))
      throw InputError(
          "{0} is a sweep. Give one of the runs in {0}/jobs, or use `mgc report --rule`.", input_);
    const Results results =
        fs::is_directory(input_) ? aggregate_run(input_, rules) : aggregate_segments(input_, rules);
    if (!out.empty()) {
      prepare_output_folder(out);
      results.write(out);
    }
    output_.print(results);
  }

 private:
  SummaryOptions output_;
  std::string input_;
  std::string rules_ = fmt::format("{}", fmt::join(rule_names(), ","));
  std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_aggregate_command() {
  return std::make_unique<AggregateCommand>();
}

}  // namespace mgc::cli
