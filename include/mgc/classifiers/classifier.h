#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "mgc/classifiers/state.h"
#include "mgc/features/source.h"
#include "mgc/nn/device.h"

namespace mgc {

/// On a GPU, up to this many heads of one shape train as one model, if they are fitted at one time.
inline constexpr int heads_in_stack = 24;

/// What a head is built for.
struct HeadShape {
  /// A segment's rows, and their width.
  MatrixSize segment;
  int classes = 0;
  Task kind = Task::single_label;
  uint64_t seed = 0;
  FeatureForm form;
};

struct LabelledTrack {
  /// Its position in the SegmentMatrix.
  size_t track = 0;
  /// One class, unless the task is tagging.
  std::vector<int> labels;
};

/// All that a classifier learns from. It is never told of the test tracks.
struct TrainingTask {
  std::vector<LabelledTrack> train;
  std::vector<LabelledTrack> validation;
  /// Whether the split gave those for training too, and they were held out from it.
  bool validation_is_held_out = false;
  int classes = 0;
  /// In tagging, each class gets a probability of its own, and they need not add up to 1.
  Task kind = Task::single_label;
  uint64_t seed = 0;
  /// This task's share, for a library that has its own pool.
  int threads = 1;
  /// Where a long training keeps its state, so that it can be resumed. It may be empty.
  fs::path checkpoint;
  /// Is told how many epochs are done, with the fraction of the present one.
  std::function<void(double)> on_progress;

  [[nodiscard]] HeadShape shape_for(const SegmentMatrix& features) const {
    return {{features.window.length, features.width}, classes, kind, seed, features.form};
  }
  /// All that the split gave for training.
  [[nodiscard]] std::vector<LabelledTrack> without_holding_out() const;
};

struct Epoch {
  double train_loss = 0;
  /// Both are NaN if no tracks validate.
  double validation_loss = NAN;
  double validation_accuracy = NAN;
  double seconds = 0;
};

void to_json(Json& json, const Epoch& epoch);
void from_json(const Json& json, Epoch& epoch);

/// What a head has to tell of itself.
struct Findings {
  struct LayerWeight {
    std::string layer;
    double weight = 0;
  };
  struct Search {
    std::string chosen;
    std::map<std::string, double> validation_accuracy;
    /// In tagging, where it decides.
    std::map<std::string, double> validation_roc_auc;
  };

  int64_t parameters = 0;
  std::vector<LayerWeight> layer_weights;
  std::optional<Search> search;
};

struct TrainingLog {
  /// Empty for a head that does not train with Adam.
  std::vector<Epoch> epochs;
  /// Counts from 1.
  int best_epoch = 0;
  Findings findings;
};

class Classifier {
 public:
  virtual ~Classifier() = default;
  virtual TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) = 0;
  /// The class probabilities of each segment of `tracks`, in order: [segments, classes]. A head may
  /// be set to treat the tracks of a test fold otherwise.
  [[nodiscard]] virtual std::vector<float> predict(const SegmentMatrix& features,
                                                   const std::vector<size_t>& tracks,
                                                   bool is_test_fold) const = 0;
  /// All that `fit` found, as docs/formats.md describes it.
  [[nodiscard]] virtual StoredTensors state() const = 0;
  /// Takes such a state in place of `fit`. It is an InputError if that does not suit the shape.
  virtual void load(const StoredTensors& state, const HeadShape& shape) = 0;
};

/// Soft voting among `count` heads.
std::vector<float> mean_probabilities(size_t count,
                                      const std::function<std::vector<float>(size_t)>& ask);

/// The segments of a large network, which reads windows of rows.
struct Clips {
  FeatureForm::Kind of = FeatureForm::Kind::spectrogram;
  double seconds = 0;
  /// The share of a clip that the next one repeats.
  double overlap = 0;
  /// In place of `seconds`, for an encoder's frames.
  int64_t rows = 0;
};

/// What a head reads.
struct HeadInput {
  /// What it needs of the features' parts, from the least.
  enum class Parts { any, several, several_of_one_width };

  /// A segment is one row, unless it is a clip or a whole track.
  std::optional<Clips> clips;
  bool whole_tracks = false;
  Parts parts = Parts::any;
  /// The paper's heads take an encoder's frames without standardising them.
  bool prefers_raw_frames = false;
};

/// What training a head takes.
struct HeadCost {
  /// Whether it can learn from a matrix of this size in a reasonable time.
  std::function<bool(MatrixSize)> copes_with = [](MatrixSize) { return true; };
  /// About how many times it holds its training rows, sorted or packed.
  uint64_t copies = 0;
  /// Whether it reads its rows a batch at a time, and so can leave them where they are.
  bool reads_batches = false;
  /// The memory of a network that is so large that folds take turns. It is an InputError if the
  /// network does not fit the shape.
  std::function<uint64_t(const HeadShape&)> large_network;

  /// Whether its rows are scaled as they are read. Any other head reads them again and again, or
  /// sends them to a GPU, and so gets a scaled copy.
  [[nodiscard]] bool scales_batches_on(nn::Device device) const {
    return reads_batches && device.is_cpu();
  }
};

/// A kind of classifier with its options, before it has seen any data.
struct Head {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  std::function<std::unique_ptr<Classifier>(nn::Device)> make;
  HeadInput input;
  HeadCost cost;
  bool needs_validation = false;
  /// If it trains with Adam.
  std::optional<AdamSettings> adam;
  /// If not, tagging takes one of these for each class.
  bool learns_tags = false;
  /// Raise it when the same name comes to train another head, so that stored ones are not reused.
  int revision = 0;
  /// Every option, resolved.
  Json options;
};

/// An error if there is no such head, or it has no such option.
Head find_head(const HeadSettings& settings);

/// What is done to the features before a head sees them. It is fitted on the training tracks.
enum class Preparation {
  none,
  /// A missing value becomes its column's mean.
  fill,
  /// The same, and then each column gets mean 0 and variance 1.
  standardise
};

std::unique_ptr<Classifier> make_classifier(const Head& head, Preparation preparation, Task task,
                                            nn::Device device);

}  // namespace mgc
