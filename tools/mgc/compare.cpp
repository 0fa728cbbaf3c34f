#include "mgc/report/compare.h"

#include "common_options.h"

namespace mgc::cli {
namespace {

class CompareCommand : public Command {
 public:
  CompareCommand() {
    name = "compare";
    summary = "Test whether two runs, or the rows of a sweep, differ by more than chance";
    example = "mgc compare runs/wavlm runs/hubert";
    options = {
        {"first", &first_, "The folder of a run or a sweep", true},
        {"second", &second_, "Another; without it, the rows of the first meet each other"},
        {"--selected", &settings_.selected, "Compare what each selected on validation"},
        {"--all-pairs", &settings_.all_pairs, "In one folder, list more than the best row's pairs"},
        {"--different-folds", &settings_.different_folds,
         "Compare although the folds differ, if the test tracks are the same"}};
    add_selection_options(options, settings_.selection);
    threads_.add_to(options);
    output_.add_to(options);
  }

  void run(const Json& /*config*/) override {
    threads_.apply();
    std::vector<fs::path> folders{first_};
    if (!second_.empty()) folders.emplace_back(second_);
    const Json comparison = compare_results(folders, settings_);
    output_.print(comparison, format_comparison(comparison));
  }

 private:
  CompareSettings settings_;
  ThreadOption threads_;
  OutputOption output_;
  std::string first_;
  std::string second_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() {
  return std::make_unique<CompareCommand>();
}

}  // namespace mgc::cli
