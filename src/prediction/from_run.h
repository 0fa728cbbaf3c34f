#pragma once

#include "mgc/experiment/results.h"
#include "mgc/prediction/saved_model.h"

namespace mgc {

/// The one of a run's or a sweep's results that `choice` comes to.
struct ChosenResult {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// Of the run, which in a sweep is the job.
  fs::path folder;
  Results run;
  Result result;
  /// Those whose heads are wanted.
  std::vector<FoldResult> folds;
  std::string rule;
};

ChosenResult choose_result(const fs::path& folder, const ModelChoice& choice);

/// Without heads or classes.
SavedModel model_of(const ChosenResult& chosen);

/// Adds the head and the classes in a fold's folder.
void add_head(SavedModel& model, const fs::path& fold);

}  // namespace mgc
