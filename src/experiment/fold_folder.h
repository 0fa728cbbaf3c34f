#pragma once

#include "mgc/classifiers/classifier.h"
#include "mgc/data/split.h"
#include "mgc/eval/evaluation.h"

namespace mgc {

/// The classes that one fold's head tells apart: the genres, or those of its own taxonomy.
struct FoldClasses {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  std::vector<std::string> names;
  /// For each track of the dataset.
  std::vector<std::vector<int>> labels;
  /// Null without one.
  Json taxonomy;
};

struct TrainedFold {
  const Classifier& head;
  const TrainingLog& log;
  const Fold& tracks;
  const FoldClasses& classes;
  double seconds = 0;
};

struct StoredFold {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// The sizes, epochs and time, for results.json.
  Json summary;
  FoldOutcome outcome;
};

/// One fold of a run on disk: its head, its segment probabilities, and fold.json. That file comes
/// last, so it marks the fold as finished.
class FoldFolder {
 public:
  explicit FoldFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] bool finished() const;
  void write(const TrainedFold& fold, const Dataset& dataset, const SegmentMatrix& features) const;
  [[nodiscard]] StoredFold read(int repeat, int fold) const;

 private:
  [[nodiscard]] Json read_description() const;

  fs::path path_;
};

}  // namespace mgc
