#pragma once

#include "mgc/experiment/results.h"

namespace mgc {

/// The families that have several tracks.
TrackGroups groups_of(const Dataset& dataset, const Relations& relations);

/// What a run leaves at the top of its folder, while it is put together.
struct RunFiles {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Results results;
  TrackGroups groups;
  /// Whether the predictions have a column for those.
  bool with_conditions = false;
  std::vector<Rule> rules = all_rules();
  std::string predictions;

  /// Adds the result, with the evaluation's figures and predictions.
  void add(Result result, const Evaluation& evaluation);
  /// Adds the selection among the clean results of the run in `folder`.
  void select(const fs::path& folder);
  /// Replaces all the files or none.
  void write(const fs::path& folder) const;
};

/// Refuses a folder in which a run's files would replace a sweep's, or any that mgc did not write.
void require_free_for_run(const fs::path& folder);

}  // namespace mgc
