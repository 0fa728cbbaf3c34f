#pragma once

#include "mgc/experiment/plan.h"
#include "mgc/experiment/results.h"

namespace mgc {

struct Shard {
  /// Counts from 0.
  int index = 0;
  int count = 1;
  bool from_slurm = false;
};

/// From "I/N". Without that text, from the variables of a Slurm array; without those, 0/1.
Shard select_shard(const std::string& text);

struct Sweep {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// Each layer of each is a job. One without a model reads a table.
  std::vector<Experiment> experiments;
  fs::path out;
  /// The folder of the feature stores; by default `features` in `out`.
  fs::path features;
  bool keep_features = false;
  /// Recorded in results.json as it is.
  Json config = Json::object();

  // These choose what this process runs. The results cover all experiments.
  std::string only;
  Shard shard;

  /// Whether each model selects among its own jobs.
  bool is_probe = false;
};

bool is_sweep_folder(const fs::path& folder);

struct SweepOutcome {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Results results;
  /// Among this process's jobs, each with its title.
  std::vector<std::pair<std::string, Fault>> failures;

  /// Throws an error that lists them, if there are any. It is an InputError if all are of bad
  /// input.
  void require_success() const;
};

/// Runs the jobs that are unfinished, and gathers all results in `sweep.out`. Only a full disk
/// stops it early. The models are dealt to the devices as they are to shards.
SweepOutcome run_sweep(const Sweep& sweep, const std::vector<nn::Device>& devices);

/// A sweep's jobs, and the bytes that they need.
struct Preview {
  struct Entry : Subject {
    /// "finished", "blocked" or "to run"
    std::string state;
    std::string error;
    std::optional<uint64_t> layer_bytes;
    std::optional<uint64_t> memory_bytes;
  };

  std::vector<Entry> jobs;
  // On disk, at the peak.
  uint64_t features = 0;
  uint64_t audio = 0;
  uint64_t results = 0;
  uint64_t memory = 0;

  [[nodiscard]] uint64_t disk() const { return features + audio + results; }
};

void to_json(Json& json, const Preview& preview);

/// It downloads no weights and writes nothing in `sweep.out`.
Preview preview_sweep(const Sweep& sweep);

}  // namespace mgc
