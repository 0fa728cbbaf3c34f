#pragma once

#include "mgc/eval/evaluation.h"

namespace mgc {

/// How a head did on one fold's validation tracks.
struct ValidationScores {
  /// By rule.
  std::map<std::string, double> accuracy;
  /// The mean probability of a track's genre.
  double own_probability = 0;
  std::optional<double> temperature;
  /// In tagging.
  std::optional<double> roc_auc;

  /// Without the temperature.
  static ValidationScores of(const FoldOutcome& outcome);

  /// What heads and layers are chosen by. Equal accuracies are common, and go to the one that is
  /// surer of the right genres.
  [[nodiscard]] std::pair<double, double> merit(const std::string& rule) const {
    return {roc_auc.value_or(accuracy.at(rule)), own_probability};
  }
};

}  // namespace mgc
