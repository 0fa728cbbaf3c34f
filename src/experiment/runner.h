#pragma once
// The one pipeline: extract, train, test, score.

#include "experiment/results/run_files.h"
#include "mgc/experiment/plan.h"

namespace mgc {

/// Where a plan's work goes, and who is told of it.
struct Workspace {
  fs::path out;
  /// The store whose features are kept.
  fs::path store;
  /// If given, what `store` lacks is extracted here, and a layer is deleted as the next appears.
  fs::path scratch;
  /// Whether frames are stored even for heads that only pool them.
  bool keeps_frames = false;
  AudioCache* cache = nullptr;
  /// Gets each job in turn, with the function that trains and tests it. The job is then no longer
  /// pending.
  std::function<void(Job&, const std::function<RunFiles()>&)> take;
};

/// Takes all tracks up to a layer, runs the pending jobs that end there, and goes on from there.
void execute(const Plan& plan, std::vector<Job>& jobs, const Workspace& workspace);

}  // namespace mgc
