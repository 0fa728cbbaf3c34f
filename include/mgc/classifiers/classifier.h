#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "mgc/classifiers/state.h"
#include "mgc/features/feature_set.h"
#include "mgc/nn/device.h"

namespace mgc {

/// How a network is trained with Adam. The defaults are those of the paper's text.
struct AdamSettings {
  int epochs = 200;
  int patience = 30;
  int batch_size = 1500;
  double learning_rate = 0.001;
  double dropout = 0.4;
  /// How many segments an epoch draws, or 0 for all.
  int epoch_size = 0;
  /// As published: the loss takes the softmax of what are already probabilities.
  bool double_softmax = false;
  /// As published: a test fold is one batch, with dropout on and its own batch statistics.
  bool test_in_training_mode = false;
};

inline constexpr double least_learning_rate = 1e-9;
inline constexpr double most_learning_rate = 10;
inline constexpr double most_dropout = 0.99;
inline constexpr int most_batch_size = 1'000'000;

struct HeadSettings {
  /// With the head's own options, as in `forest:trees=1000:depth=10`.
  std::string name = "mlp";
  // Each of these replaces the head's own value in its AdamSettings.
  std::optional<int> epochs;
  std::optional<int> patience;
  std::optional<int> batch_size;
  std::optional<double> learning_rate;
  std::optional<double> dropout;
  int epoch_size = 0;
  bool double_softmax = false;
  bool test_in_training_mode = false;

  [[nodiscard]] AdamSettings over(const AdamSettings& own) const;
};

/// What a head is built for.
struct HeadShape {
  /// A segment's rows, and their width.
  MatrixSize segment;
  int classes = 0;
  bool multi_label = false;
  uint64_t seed = 0;
  FeatureForm form;
};

struct LabelledTrack {
  /// Its position in the SegmentMatrix.
  size_t track = 0;
  /// One class, unless the task is multi-label.
  std::vector<int> labels;
};

/// All that a classifier learns from. It is never told of the test tracks.
struct TrainingTask {
  std::vector<LabelledTrack> train;
  std::vector<LabelledTrack> validation;
  /// Whether the split gave those for training too, and they were held out from it.
  bool validation_is_held_out = false;
  int classes = 0;
  /// If so, each class gets a probability of its own, and they need not add up to 1.
  bool multi_label = false;
  uint64_t seed = 0;
  /// This task's share, for a library that has its own pool.
  int threads = 1;
  /// Where a long training keeps its state, so that it can be resumed. It may be empty.
  fs::path checkpoint;
  /// Is told how many epochs are done, with the fraction of the present one.
  std::function<void(double)> on_progress;

  [[nodiscard]] HeadShape shape_for(const SegmentMatrix& features) const {
    return {{features.window.length, features.width}, classes, multi_label, seed, features.form};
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

struct TrainingLog {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// Empty for a head that does not train with Adam.
  std::vector<Epoch> epochs;
  /// Counts from 1.
  int best_epoch = 0;
  int64_t parameters = 0;
  /// What the head has to tell, such as the weights of layers. It may be null.
  Json findings;
};

class Classifier {
 public:
  virtual ~Classifier() = default;
  virtual TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) = 0;
  /// The class probabilities of each segment of `tracks`, in order: [segments, classes].
  [[nodiscard]] virtual std::vector<float> predict(const SegmentMatrix& features,
                                                   const std::vector<size_t>& tracks) const = 0;
  /// The same for the tracks of a test fold, which a head may be set to treat otherwise.
  [[nodiscard]] virtual std::vector<float> test(const SegmentMatrix& features,
                                                const std::vector<size_t>& tracks) const {
    return predict(features, tracks);
  }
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
  /// The memory that training takes. It is an InputError if the network does not fit the shape.
  std::function<uint64_t(const HeadShape&)> working_bytes;
  /// In place of `seconds`, for an encoder's frames.
  int64_t rows = 0;
};

/// A kind of classifier with its options, before it has seen any data.
struct Head {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  /// What it needs of the features' parts, from the least.
  enum class Parts { any, several, several_of_one_width };

  std::function<std::unique_ptr<Classifier>(nn::Device)> make;
  /// Whether it can learn from a matrix of this size in a reasonable time.
  std::function<bool(MatrixSize)> copes_with = [](MatrixSize) { return true; };
  bool needs_validation = false;
  /// If it trains with Adam.
  std::optional<AdamSettings> adam;
  /// Without these, each row is a segment. With them, a fold takes the whole machine.
  std::optional<Clips> clips;
  /// Whether a segment is all of a track's rows.
  bool whole_tracks = false;
  Parts parts = Parts::any;
  /// About how many times it holds its training rows, sorted or packed.
  uint64_t copies = 0;
  /// The paper's heads take an encoder's frames as they are.
  bool prefers_raw_frames = false;
  /// If not, a multi-label task takes one of these for each class.
  bool learns_several_labels = false;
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

std::unique_ptr<Classifier> make_classifier(const Head& head, Preparation preparation,
                                            bool multi_label, nn::Device device);

}  // namespace mgc
