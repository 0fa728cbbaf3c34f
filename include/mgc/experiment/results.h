#pragma once
// What a run or a sweep found. docs/formats.md describes the files.

#include "mgc/classifiers/taxonomy.h"
#include "mgc/data/relations.h"
#include "mgc/eval/validation.h"

namespace mgc {

/// The versions and the hardware that figures depend on.
struct Environment {
  std::string mgc;
  std::string libtorch;
  std::string device;
  std::string kernels;
  std::string arithmetic;
  std::string processor;
  std::string system;
  int threads = 0;

  static Environment of(nn::Device device);
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Environment, mgc, libtorch, device, kernels,
                                                arithmetic, processor, system, threads)

struct DatasetSummary {
  struct Skipped {
    std::string id;
    std::string reason;
  };

  size_t tracks = 0;
  /// Of their content and labels.
  std::string hash;
  std::vector<Skipped> skipped;

  static DatasetSummary of(const Dataset& dataset);
};

/// What a dataset's Relations kept in one fold, and what they could not know.
struct RelationsSummary {
  bool grouped = true;
  /// By the name of the evidence.
  std::map<std::string, Relations::Count> kept;
  size_t without_artist = 0;
  bool audio_compared = true;
};

struct FoldResult {
  int repeat = 1;
  int number = 1;
  /// Relative to the results.
  std::string folder;
  size_t train_tracks = 0;
  size_t validation_tracks = 0;
  size_t test_tracks = 0;
  /// Hashes of the validation and test tracks, and of the training and validation tracks.
  std::string held_back;
  std::string untested;
  Leak leak;
  size_t epochs = 0;
  std::optional<int> best_epoch;
  double seconds = 0;
  Findings findings;
  std::optional<TaxonomyTree> taxonomy;
  std::optional<ValidationScores> validation;
  /// In a selection: which of the results this fold chose, and which vote.
  size_t candidate = 0;
  std::string rule;
};

/// One head on one layer.
struct Subject {
  /// With its settings resolved. Votes on another model's probabilities have no head and no split.
  Experiment experiment;
  std::string model;
  /// Empty for such votes.
  std::string layer;
  // In a sweep: the paper's number for the layer, and the job's folder.
  std::optional<int> paper_layer;
  std::string run;

  /// What the tables call it.
  [[nodiscard]] const std::string& name() const {
    return experiment.name.empty() ? model : experiment.name;
  }
};

/// How a subject fared under one condition.
struct Result : Subject, Figures {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  struct Calibration {
    Summary error;
    std::optional<Summary> calibrated_error;
  };

  std::string condition = "clean";
  /// Under a condition: the file in each fold's folder, and the SNR if it has one.
  std::string test;
  std::optional<double> snr;
  /// By degradation, a file in the run's folder.
  std::map<std::string, std::string> spectrograms;
  Json head_options;
  bool is_standardised = false;
  bool has_segments = false;
  std::optional<RelationsSummary> relations;
  std::vector<FoldResult> folds;
  std::optional<Calibration> calibration;
  Provenance features;
  Environment environment;
  /// In a selection: among how many results it chose.
  size_t candidates = 0;

  [[nodiscard]] bool is_clean() const { return condition == "clean"; }
  /// Whether ROC-AUC takes the place of its accuracy.
  [[nodiscard]] bool is_ranked_by_auc() const { return tagging && tagging->roc_auc; }
  /// Whether predictions.csv has what a paired test of its headline needs.
  [[nodiscard]] bool can_be_paired() const {
    return !is_ranked_by_auc() || experiment.head.taxonomy == 0;
  }
  /// Under `rule`, or in a selection under each fold's own.
  [[nodiscard]] const Scores& scores_under(const std::string& rule) const {
    return track.at(candidates > 0 ? "selected" : rule);
  }
  [[nodiscard]] const PerGenre& per_genre(const std::string& rule) const {
    return tagging ? tagging->per_genre : scores_under(rule).per_genre;
  }
};

struct UnfinishedJob : Subject {
  std::string error;
};

/// What a sweep's job was run on, each as a hash.
struct JobInputs {
  std::string data;
  /// The weights and the folds.
  std::string inputs;
  std::set<std::string> conditions;
};

struct Results {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// With which the command is repeated.
  Json config;
  Environment environment;
  std::optional<DatasetSummary> dataset;
  /// One for each layer and condition.
  std::vector<Result> results;
  /// In each fold, the result and the vote that did best on its validation tracks.
  std::vector<Result> selections;
  std::map<std::string, double> timings;
  std::optional<JobInputs> job;
  bool is_sweep = false;
  /// A sweep in which each model has a selection of its own.
  bool is_probe = false;
  std::vector<UnfinishedJob> unfinished;
  /// What the config asks of reports.
  bool paper_numbering = false;
  int top_k = 0;
  /// The benchmark that a probe follows, if any.
  std::string protocol;
  /// For the user who has just run it. It is not stored.
  std::string advice;

  /// Fills in what the config asks of reports.
  void read_config();
};

/// As results.json has them.
void to_json(Json& json, const Results& results);

/// Those of a run or a sweep, from any released version.
Results read_results(const fs::path& folder);

/// Those of several folders as one, with paths that start from the working directory. Where two
/// would be taken for one row, their names say which folder each is from.
Results merge_results(const std::vector<fs::path>& folders);

/// The families of related tracks in a run.
TrackGroups read_groups(const fs::path& run);

/// The losses of a fold's training, if its folder is still there.
std::vector<Epoch> read_epochs(const fs::path& folder, const FoldResult& fold);

struct TrackHits {
  std::string label;
  /// Over all the times that it was tested. In tagging they are its TagRanking::shares.
  Tally hits;
  /// How often it was taken for each other genre.
  std::map<std::string, int> mistakes;
  /// The seed, the repeat and the number of each fold that tested it.
  std::vector<std::tuple<uint64_t, int, int>> folds;
};

/// By track id.
using Hits = std::map<std::string, TrackHits>;

/// Which test tracks some of `all` got right under `rule`, from the predictions in `folder`. A
/// selection takes the rule that each of its folds chose.
Hits read_hits(const fs::path& folder, const Results& all, const std::vector<const Result*>& some,
               const std::string& rule);

}  // namespace mgc
