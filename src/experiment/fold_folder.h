#pragma once

#include "mgc/experiment/results.h"

namespace mgc {

/// The classes that one fold's head tells apart: the genres, or those of its own taxonomy.
struct FoldClasses {
  std::vector<std::string> names;
  /// For each track of the dataset.
  std::vector<std::vector<int>> labels;
  std::optional<TaxonomyTree> taxonomy;
};

struct TrainedFold {
  const Classifier& head;
  const TrainingLog& log;
  const Fold& tracks;
  const FoldClasses& classes;
  double seconds = 0;
};

/// fold.json
struct FoldRecord {
  struct Member {
    std::string id;
    int64_t segments = 0;
    /// The second stands for the first in tagging.
    std::string label;
    std::vector<std::string> labels;
  };

  std::vector<std::string> classes;
  std::optional<TaxonomyTree> taxonomy;
  double seconds = 0;
  std::vector<Epoch> epochs;
  std::optional<int> best_epoch;
  Findings findings;
  std::vector<Member> train;
  std::vector<Member> validation;
  std::vector<Member> test;
};

/// One fold of a run on disk: its head, its segment probabilities, and fold.json. That file comes
/// last, so it marks the fold as finished.
class FoldFolder {
 public:
  explicit FoldFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] bool finished() const;
  void write(const TrainedFold& fold, const Dataset& dataset, const SegmentMatrix& features);
  /// Where an unfinished training keeps its state.
  [[nodiscard]] fs::path checkpoint() const { return path_ / "unfinished" / "checkpoint"; }

  // Below, `test` is the name of a file of test probabilities: clean_test, or one for a condition.
  static constexpr const char* clean_test = "test.safetensors";

  [[nodiscard]] bool has(const std::string& test) const;
  /// Deletes the tests under conditions, before the head that they came from is replaced.
  void forget_tests() const;
  /// Loads the finished fold's head into `head`, and tests it on other features of `tracks`.
  void test_again(Classifier& head, HeadShape shape, const SegmentMatrix& features,
                  const std::vector<size_t>& tracks, const std::string& test) const;
  /// This also takes the file of the validation tracks.
  [[nodiscard]] FoldOutcome read(const std::string& test) const;
  static constexpr const char* validation = "validation.safetensors";

  [[nodiscard]] StoredTensors read_head() const;
  /// It is read once, and its training tracks are not kept.
  [[nodiscard]] const FoldRecord& record() const;
  /// Fills in what fold.json says.
  void summarise(FoldResult& fold) const;

 private:
  void remember(FoldRecord record) const;

  fs::path path_;
  mutable std::optional<FoldRecord> record_;
  mutable size_t train_tracks_ = 0;
  mutable std::string untested_;
};

}  // namespace mgc
