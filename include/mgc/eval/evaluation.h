#pragma once

#include <functional>

#include <algorithm>

#include "mgc/eval/metrics.h"
#include "mgc/eval/votes.h"
#include "mgc/io/csv.h"
#include "mgc/settings/experiment.h"

namespace mgc {

/// Top-k accuracy is stored for each k up to this.
inline constexpr int largest_top_k = 10;

/// How the test tracks of one fold fared.
struct FoldOutcome {
  struct Vote {
    int winner = 0;
    Standing standing;
  };
  struct TrackOutcome {
    std::string id;
    std::vector<int> labels;
    /// For each of all_rules().
    std::vector<Vote> votes;
    /// In tagging: its likely classes.
    std::vector<int> chosen;
    double ranking_precision = 0;
    /// The mean over its segments.
    std::vector<float> probabilities;

    /// A guess is right if it is any of the track's genres.
    [[nodiscard]] bool is_right(size_t rule) const {
      return std::ranges::binary_search(labels, votes[rule].winner);
    }
  };

  /// `labels` are ascending.
  void add(std::string id, std::vector<int> labels, const Ballot& ballot);

  /// Over the tracks that have a genre. In tagging some may have none.
  [[nodiscard]] double mean_of(const std::function<double(const TrackOutcome&)>& figure) const;

  /// In order of name. Under a taxonomy, each fold has its own.
  std::vector<std::string> classes;
  Task task = Task::single_label;
  /// Both count from 1.
  int repeat = 1;
  int fold = 1;
  std::vector<TrackOutcome> tracks;
  Confusion segments;
  /// If the vote was chosen on validation tracks, its position.
  std::optional<size_t> chosen_rule;
};

/// All that is measured on the test tracks.
struct Figures {
  struct Baseline {
    std::string genre;
    Summary accuracy;
  };

  /// Sorted.
  std::vector<std::string> classes;
  /// Nothing if the head saw whole tracks.
  std::optional<Scores> segment;
  /// By rule. Where each fold chose its own, also under `selected`.
  std::map<std::string, Scores> track;
  /// By rule, and then by k.
  std::map<std::string, std::map<std::string, Summary>> top_k;
  /// For always answering with the commonest genre of the test tracks.
  Baseline majority_baseline;
  std::optional<TagScores> tagging;

  /// The sum rule, unless it was not taken.
  [[nodiscard]] std::string main_rule() const {
    return track.contains("sum") ? "sum" : track.begin()->first;
  }
  /// For what is the same under every rule.
  [[nodiscard]] const Scores& any_rule() const { return track.begin()->second; }
  /// Whether the tracks have several segments to vote on.
  [[nodiscard]] bool has_votes() const {
    return segment && segment->support() > any_rule().support();
  }
};

/// The test predictions of one model and layer.
class Evaluation {
 public:
  /// Without `has_segments`, the head saw whole tracks.
  Evaluation(std::vector<FoldOutcome> folds, std::string layer, bool has_segments = true);

  [[nodiscard]] Figures figures(const std::vector<Rule>& rules, const TrackGroups& groups) const;
  /// Adds its lines to predictions.csv, in order of repeat and track, after a header if `csv` is
  /// empty. With no `condition`, there is no such column. Probabilities need folds that have the
  /// same classes.
  void add_predictions(std::string& csv, const std::vector<Rule>& rules,
                       const std::string& condition, bool with_probabilities) const;

 private:
  [[nodiscard]] bool is_tagging() const { return folds_.front().task == Task::tagging; }
  [[nodiscard]] Scores score_segments() const;
  /// Under each fold's chosen rule, if none is given.
  [[nodiscard]] Scores score_tracks(std::optional<size_t> rule, const TrackGroups& groups) const;
  [[nodiscard]] Figures::Baseline majority_baseline() const;
  [[nodiscard]] std::map<std::string, Summary> top_k(size_t rule) const;
  [[nodiscard]] TagScores score_tags(const TrackGroups& groups) const;

  std::vector<FoldOutcome> folds_;
  std::string layer_;
  bool has_segments_;
  /// Those of all folds, and where each fold's own stand among them.
  std::vector<std::string> classes_;
  std::vector<std::vector<int>> positions_;
};

/// The column of predictions.csv that holds a class's probability.
inline std::string probability_column(const std::string& name) {
  return "p_" + name;
}

/// Reads `track,label`, optionally `fold`, and one column of probabilities for each genre.
Evaluation read_segments_csv(const fs::path& path, Task task = Task::single_label);

}  // namespace mgc
