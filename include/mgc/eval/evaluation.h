#pragma once

#include <map>

#include "mgc/eval/metrics.h"
#include "mgc/eval/votes.h"

namespace mgc {

/// The test predictions of one model and layer, gathered segment by segment.
class Evaluation {
 public:
  /// `classes` are in order of name.
  Evaluation(std::vector<std::string> classes, std::string layer);

  /// Returns the track's handle. Folds count from 1.
  size_t add_track(std::string id, int label, int fold);
  void add_segment(size_t track, std::span<const double> probabilities);

  /// The keys `layer`, `classes`, `segment` and `track` of an entry of results.json.
  [[nodiscard]] Json metrics(const std::vector<Rule>& rules) const;
  /// Lines of predictions.csv, in order of track.
  [[nodiscard]] std::string prediction_lines(const std::vector<Rule>& rules) const;

 private:
  struct TrackVotes {
    std::string id;
    int label;
    int fold;
    Ballot ballot;
  };

  std::vector<std::string> classes_;
  std::string layer_;
  std::vector<TrackVotes> tracks_;
  std::map<int, Confusion> segments_;  // by fold
};

std::string prediction_header(const std::vector<Rule>& rules);

/// Reads `track,label`, optionally `fold`, and one column of probabilities for each genre.
Evaluation read_segments_csv(const fs::path& path);

}  // namespace mgc
