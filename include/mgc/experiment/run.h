#pragma once

#include "mgc/experiment/plan.h"
#include "mgc/experiment/results.h"

namespace mgc {

struct RunOptions {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// The run's folder.
  fs::path out;
  /// From nn::select_device.
  nn::Device device;
  /// The feature store, which runs can share; by default `features` in the run's folder.
  fs::path features;
  /// Further keys to record in the results' config.
  Json config = Json::object();
  Substitutes substitutes;
};

/// Extracts what the store lacks, cross-validates the head on each layer, tests it under each
/// condition and writes the run's files. All that can be refused is tried before the long work.
Results run_experiment(const Experiment& experiment, const RunOptions& options);

/// Votes again on the segment probabilities of a finished run, or on another model's in a CSV.
/// `out` may be empty, and `task` is that of a CSV.
Results aggregate(const fs::path& input, const std::vector<Rule>& rules, const fs::path& out,
                  Task task = Task::single_label);

}  // namespace mgc
