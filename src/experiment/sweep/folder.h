#pragma once

#include "experiment/sweep/corpus.h"
#include "experiment/sweep/jobs.h"

namespace mgc {

/// A sweep's folder, which any number of processes may share. Each job is an ordinary run under
/// `jobs`, finished once it has its results.json; the files at the top are gathered from those.
class SweepFolder {
 public:
  SweepFolder(const Sweep& sweep, SweepData& data) : sweep_(sweep), data_(data) {}

  /// Screens the input with the help of the folder's notes. Refuses a folder whose results are not
  /// a sweep's, since they would be overwritten.
  static SweepData open_data(const Sweep& sweep, SweepInput input);
  /// Where the processes leave notes for each other.
  static fs::path notes(const fs::path& out) { return out / "jobs" / "notes"; }

  [[nodiscard]] const Robustness& robustness() const { return sweep_.robustness; }

  /// The job's results.json, if it finished on this data and under the sweep's conditions.
  [[nodiscard]] std::optional<Json> finished(const Job& job) const;
  /// Whether it also finished with these `inputs`: a hash of the weights and the folds.
  [[nodiscard]] bool is_current(const Job& job, const std::string& inputs) const;
  void finish(const Job& job, Results results, const std::string& inputs) const;
  /// Takes back a result on this data that had other `inputs`.
  void withdraw_if_stale(const Job& job, const std::string& inputs) const;
  /// Takes back its result and any earlier error.
  void reopen(const Job& job) const;
  void fail(const Job& job, const std::string& message) const;

  /// A model's layers are noted, so that other processes can list its jobs without opening it.
  void note_layers(const Chain& chain, const std::vector<Layer>& layers) const;
  [[nodiscard]] std::vector<Layer> noted_layers(const std::string& chain) const;

  /// Writes results.json and results.csv, and returns the first.
  Json gather(nn::Device device) const;  // NOLINT(modernize-use-nodiscard)
  /// Finished jobs in the folder that are not among the `gathered` results.
  [[nodiscard]] size_t count_other_jobs(const Json& gathered) const;

 private:
  [[nodiscard]] Json gather_once(nn::Device device) const;
  [[nodiscard]] std::set<std::string> condition_ids() const;
  [[nodiscard]] fs::path error_file(const Job& job) const;

  const Sweep& sweep_;
  SweepData& data_;
};

}  // namespace mgc
