#pragma once

#include "mgc/eval/metrics.h"
#include "mgc/eval/uncertainty.h"
#include "mgc/eval/votes.h"
#include "mgc/io/csv.h"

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
    /// If multi-label: its likely classes.
    std::vector<int> chosen;
    double ranking_precision = 0;
    /// The mean over its segments.
    std::vector<float> probabilities;

    /// A guess is right if it is any of the track's genres.
    [[nodiscard]] bool is_right(size_t rule) const {
      return std::ranges::binary_search(labels, votes[rule].winner);
    }
  };

  /// `classes` are in order of name. Under a taxonomy, each fold has its own.
  FoldOutcome(std::vector<std::string> classes, bool multi_label, int repeat, int fold);

  /// `labels` are ascending.
  void add(std::string id, std::vector<int> labels, const Ballot& ballot);

  std::vector<std::string> classes;
  bool multi_label;
  /// Both count from 1.
  int repeat;
  int fold;
  std::vector<TrackOutcome> tracks;
  Confusion segments;
  /// If the vote was chosen on validation tracks, its position.
  std::optional<size_t> chosen_rule;
};

/// The test predictions of one model and layer.
class Evaluation {
 public:
  /// Without `has_segments`, the head saw whole tracks.
  Evaluation(std::vector<FoldOutcome> folds, std::string layer, bool has_segments = true);

  /// The keys `layer`, `classes`, `segment`, `track`, `top_k` and perhaps `multi_label` of an entry
  /// of results.json.
  [[nodiscard]] Json metrics(const std::vector<Rule>& rules, const TrackGroups& groups) const;
  /// The header of predictions.csv, and its lines in order of repeat and track. Each ends with the
  /// cells of `more`.
  [[nodiscard]] std::string prediction_header(const std::vector<Rule>& rules,
                                              const Row& more) const;
  [[nodiscard]] std::string prediction_lines(const std::vector<Rule>& rules, const Row& more) const;

 private:
  [[nodiscard]] bool multi_label() const { return folds_.front().multi_label; }
  [[nodiscard]] Json segment_metrics() const;
  /// Under each fold's chosen rule, if none is given.
  [[nodiscard]] Json track_metrics(std::optional<size_t> rule, const TrackGroups& groups) const;
  /// The accuracy of always answering with the commonest genre of the test tracks.
  [[nodiscard]] Json majority_baseline() const;
  [[nodiscard]] Json top_k(size_t rule) const;
  [[nodiscard]] Json set_metrics() const;

  std::vector<FoldOutcome> folds_;
  std::string layer_;
  bool has_segments_;
  /// Those of all folds, and where each fold's own stand among them.
  std::vector<std::string> classes_;
  std::vector<std::vector<int>> positions_;
};

/// Whether the tracks of an entry of results.json have several segments to vote on.
bool has_votes(const Json& entry);

/// Reads `track,label`, optionally `fold`, and one column of probabilities for each genre.
Evaluation read_segments_csv(const fs::path& path);

}  // namespace mgc
