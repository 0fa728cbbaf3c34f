#pragma once

#include "experiment/results/run_files.h"
#include "experiment/sweep/jobs.h"

namespace mgc {

/// A chain with its model opened and its jobs checked.
struct PlannedChain {
  /// That of its features.
  std::string name;
  /// Null if the model cannot be used.
  std::unique_ptr<Plan> plan;
  std::vector<Job> jobs;
  /// Those among them whose stored result had other weights or folds.
  std::vector<const Job*> stale;
};

/// A sweep's folder, which any number of processes may share. Each job is an ordinary run under
/// `jobs`, finished once it has its results.json; the files at the top are gathered from those.
/// A thread needs a copy of its own.
class SweepFolder {
 public:
  /// Resolves the experiments and screens their data, and writes nothing. Refuses a folder whose
  /// results are not a sweep's, since they would be overwritten.
  explicit SweepFolder(Sweep sweep);

  /// With the experiments resolved.
  [[nodiscard]] const Sweep& sweep() const { return sweep_; }
  PlannedChain plan(const Chain& chain, nn::Device device, Download download);
  /// Whether any of its jobs is finished, as far as can be told without its model.
  bool has_results(const Chain& chain);

  /// Spares later runs the decoding.
  void note_audio() const;
  /// So that other processes can list the chain's jobs without opening its model.
  void note_layers(const PlannedChain& chain) const;

  enum class State { unfinished, stale, finished };
  /// A job is stale if it finished on this data, but with other weights or folds.
  State state_of(const Job& job);
  /// Takes back its result on this data, and any earlier error.
  void reopen(const Job& job, State state) const;
  void finish(const Job& job, RunFiles run);
  void fail(const Job& job);

  /// Writes results.json and results.csv.
  Results gather(nn::Device device);
  /// Finished jobs in the folder that are not among the `gathered` results.
  [[nodiscard]] size_t count_other_jobs(const Results& gathered) const;

 private:
  Corpus& corpus_of(const Experiment& experiment);
  /// It has no `inputs`. Since it needs no model, any process can tell whether another's job
  /// belongs to this data.
  JobInputs inputs_of(const Experiment& experiment);
  [[nodiscard]] std::string name_features(const Experiment& experiment) const;
  [[nodiscard]] std::vector<Layer> noted_layers(const Experiment& experiment) const;
  [[nodiscard]] std::vector<Job> jobs_of(const Chain& chain,
                                         const std::vector<Layer>& available) const;
  /// The job's results, if it finished on this data and under its conditions.
  std::optional<Results> finished(const Job& job);
  [[nodiscard]] fs::path error_file(const Job& job) const;
  void gather_job(const Job& job, const std::vector<Layer>& available, Results& all);
  void add_selections(Results& all);

  Sweep sweep_;
  /// Those that no job's key covers, and yet differ in this sweep.
  std::vector<const Setting*> distinguishing_;
  std::map<fs::path, fs::path> earlier_jobs_;
  // By the key of the data.
  std::map<std::string, Corpus> corpora_;
  std::map<std::string, TrackGroups> groups_;
  std::map<std::pair<std::string, std::string>, std::string> data_hashes_;  // and by split
};

/// Where the processes leave notes for each other.
inline fs::path notes_in(const fs::path& out) {
  return out / "jobs" / "notes";
}

}  // namespace mgc
