#pragma once

#include "mgc/data/relations.h"
#include "mgc/eval/evaluation.h"
#include "mgc/nn/device.h"

namespace mgc {

inline constexpr int results_format = 1;

/// Whether an entry of results.json is of tracks that were tested as they are.
inline bool is_clean(const Json& entry) {
  return entry.value("condition", "clean") == "clean";
}

/// Whether it stands for the choices that were made among the others.
inline bool is_selection(const Json& entry) {
  return entry.value("selected", false);
}

/// The families that have several tracks.
TrackGroups groups_of(const Dataset& dataset, const Relations& relations);

/// The key `relations` of an entry of results.json.
Json describe_relations(const Dataset& dataset, const Relations& relations);

/// The same as a run stored them; none for an older run.
TrackGroups read_groups(const fs::path& run);

/// What a run leaves: results.json and predictions.csv, as docs/formats.md describes them.
class Results {
 public:
  /// `facts` holds the keys that stand beside `format` and `results`. Only `with_conditions`
  /// do the predictions have a column for those.
  Results(Json facts, std::vector<Rule> rules, bool with_conditions = false,
          TrackGroups groups = {});

  /// Adds an entry: `description` with the evaluation's metrics merged in.
  void add(Json description, const Evaluation& evaluation);
  void set_timing(const std::string& stage, double seconds) { json_["timings"][stage] = seconds; }

  void set_fact(const std::string& key, Json value) { json_[key] = std::move(value); }

  [[nodiscard]] const Json& json() const { return json_; }
  void write(const fs::path& folder) const;
  /// Refuses a folder in which that would replace a file that mgc did not write.
  static void require_replaceable(const fs::path& folder);

 private:
  Json json_;
  std::vector<Rule> rules_;
  bool with_conditions_;
  TrackGroups groups_;
  std::string predictions_;
};

/// A run's results.json, of a format that this mgc knows.
Json read_results(const fs::path& folder);

/// The number of tracks, a hash of their content and labels, and the skipped files.
Json describe_dataset(const Dataset& dataset);

/// The versions and the hardware that figures depend on.
Json describe_environment(nn::Device device);

}  // namespace mgc
