#pragma once

#include <functional>
#include <memory>

#include "mgc/features/feature_set.h"
#include "mgc/nn/device.h"

namespace mgc {

/// The defaults are those of the paper's text.
struct HeadSettings {
  std::string name = "mlp";
  int epochs = 200;
  int patience = 30;
  int batch_size = 1500;
  double learning_rate = 0.001;
  double dropout = 0.4;
  /// As published: the loss takes the softmax of what are already probabilities.
  bool double_softmax = false;
  /// As published: a test fold is one batch, with dropout on and its own batch statistics.
  bool test_in_training_mode = false;
};

/// All but the name.
Json to_json(const HeadSettings& head);

struct LabelledTrack {
  /// Its position in the SegmentMatrix.
  size_t track = 0;
  int label = 0;
};

/// All that a classifier learns from. It is never told of the test tracks.
struct TrainingTask {
  std::vector<LabelledTrack> train;
  std::vector<LabelledTrack> validation;
  int classes = 0;
  uint64_t seed = 0;
  /// Called after each epoch.
  std::function<void()> on_epoch;
};

struct Epoch {
  double train_loss = 0;
  double validation_loss = 0;
  double validation_accuracy = 0;
  double seconds = 0;
};

struct TrainingLog {
  std::vector<Epoch> epochs;
  /// Counts from 1.
  int best_epoch = 0;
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
  virtual void save(const fs::path& path, const Metadata& metadata) const = 0;
};

/// An error if there is no head of that name.
std::unique_ptr<Classifier> make_classifier(const HeadSettings& settings, nn::Device device);

}  // namespace mgc
