#pragma once

#include "mgc/classifiers/classifier.h"
#include "mgc/data/split.h"
#include "mgc/eval/evaluation.h"

namespace mgc {

/// One fold of a run on disk: its head, its segment probabilities, and fold.json. That file comes
/// last, so it marks the fold as finished.
class FoldFolder {
 public:
  explicit FoldFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] bool finished() const;
  void write(const Classifier& head, const TrainingLog& log, const Dataset& dataset,
             const Fold& fold, const SegmentMatrix& features) const;

  /// The sizes, epochs and time of the fold, for results.json.
  [[nodiscard]] Json summary() const;
  void add_test_tracks(Evaluation& evaluation, size_t classes, int fold) const;

 private:
  [[nodiscard]] Json read_description() const;

  fs::path path_;
};

}  // namespace mgc
