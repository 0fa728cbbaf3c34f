#pragma once

#include <optional>

#include "mgc/eval/evaluation.h"

namespace mgc {

/// In %. All parts are averaged over seeds.
struct Figure {
  double mean = 0;
  /// The standard deviation over folds; nothing for a single fold.
  std::optional<double> deviation;
  /// At 95%, for the accuracy of tracks.
  std::optional<Interval> interval;
};

/// One of an entry's figures.
struct Measure {
  std::string title;
  /// Begins the names of its columns in a CSV.
  std::string key;
  /// Where its {mean, std} lies in an entry.
  Json::json_pointer place;

  /// `vote` is a rule, or "segment".
  static Measure accuracy(const std::string& vote);
  static Measure top_k(const std::string& rule, int k);
  /// The error as trained, or with a temperature.
  static Measure calibration(bool calibrated);
  /// Nothing if an entry lacks it.
  [[nodiscard]] std::optional<Figure> of(const std::vector<const Json*>& entries) const;
};

/// Whether one genre has over a quarter more test tracks than another.
bool has_uneven_genres(const Json& entry);

/// Whether the features of a run, or of a sweep's entry, are an encoder's or made elsewhere.
bool has_layers(const Json& results);

/// What these entries show beside their accuracy: top-k, macro F1 where the genres are uneven, and
/// the figures of multi-label. A `top_k`
/// of 0 stands for 3 where there are no votes and over 3 classes, and otherwise for none.
std::vector<Measure> further_measures(const std::vector<const Json*>& entries,
                                      const std::string& rule, int top_k);

/// "74.4 ± 2.5"
std::string format_figure(const std::optional<Figure>& figure, int decimals);

}  // namespace mgc
