#pragma once

#include <optional>

#include "mgc/experiment/results.h"

namespace mgc {

using Entries = std::vector<const Result*>;

/// In %. All parts are averaged over seeds.
struct Figure {
  double mean = 0;
  /// The standard deviation over folds; nothing for a single fold.
  std::optional<double> deviation;
  /// At 95%, for a headline.
  std::optional<Interval> interval;
};

/// One of an entry's figures.
struct Measure {
  std::string title;
  /// Begins the names of its columns in a CSV.
  std::string key;
  /// Null if an entry lacks it.
  std::function<const Summary*(const Result&)> in;

  /// `vote` is a rule, or "segment".
  static Measure accuracy(const std::string& vote);
  /// What results are ranked by: that of tracks, or in tagging ROC-AUC.
  static Measure headline(const Entries& entries, const std::string& rule);
  static Measure top_k(const std::string& rule, int k);
  /// The ECE before or after temperature scaling.
  static Measure calibration(bool calibrated);
  /// Nothing if an entry lacks it.
  [[nodiscard]] std::optional<Figure> of(const Entries& entries) const;
};

/// Whether one genre has over a quarter more test tracks than another.
bool has_uneven_genres(const Result& entry);

/// Whether its features are an encoder's or made elsewhere.
bool has_layers(const Result& entry);

bool are_ranked_by_auc(const Entries& entries);

/// What these entries show beside their headline: top-k, macro F1 where the genres are uneven, and
/// the figures of tagging. A `top_k` of 0 stands for 3 where there are no votes, no tags and over 3
/// classes, and otherwise for none.
std::vector<Measure> further_measures(const Entries& entries, const std::string& rule, int top_k);

/// "74.4 ± 2.5"
std::string format_figure(const std::optional<Figure>& figure, int decimals = 1);

/// "72.1 to 77.5", or a dash.
std::string format_interval(const std::optional<Figure>& figure);

}  // namespace mgc
