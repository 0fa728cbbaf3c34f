#include "mgc/report/compare.h"
#include "shared_options.h"

namespace mgc::cli {

void compare_command(Command& command) {
  CompareSettings settings;
  std::string first;
  std::vector<std::string> others;
  command.add(
      {{"first", &first, "The folder of a run, a sweep or a probe", true},
       {"second", &others, "Further ones; without any, the rows of the first meet each other"},
       {"--selected", &settings.selected, "Compare what each selected on validation"},
       {"--all-pairs", &settings.all_pairs, "In one folder, list more than the best row's pairs"},
       {"--different-folds", &settings.different_folds,
        "Compare although the folds differ, if the test tracks are the same"}});
  command.add(selection_options(settings.selection));
  if (!command.parse("Test whether runs, or the rows of a sweep, differ by more than chance",
                     "mgc compare runs/wavlm runs/hubert", Compute::threads))
    return;
  std::vector<fs::path> folders{first};
  folders.append_range(others);
  const Json comparison = compare_results(folders, settings);
  command.print(comparison, format_comparison(comparison));
}

}  // namespace mgc::cli
