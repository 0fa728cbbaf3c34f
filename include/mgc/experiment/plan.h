#pragma once

#include "mgc/experiment/keys.h"
#include "mgc/experiment/training.h"
#include "mgc/features/fusion.h"

namespace mgc {

/// An experiment's data. What is derived from it is worked out once for all that share it.
class Corpus {
 public:
  /// Lists the audio, or opens the features.
  explicit Corpus(const Experiment& experiment);

  [[nodiscard]] const Dataset& dataset() const { return content_.dataset; }
  /// It has no layers if the data is audio.
  [[nodiscard]] const LabelledFeatures& features() const { return content_; }
  /// Test data replaces the default split, and a dataset of tags needs no --multi-label.
  void suit(Experiment& experiment) const;

  /// Finds the files that no model can use. `known` spares the decoding.
  void screen(std::map<std::string, AudioFacts> known);
  [[nodiscard]] bool is_screened() const { return is_screened_; }
  /// Without the tracks that are too short for this model. If the audio is not yet screened, the
  /// weights of `layers` are tried first, and `store` spares the decoding.
  const Dataset& usable_by(Extractor& extractor, const std::string& layers,
                           const FeatureStore& store);
  /// Of one of those datasets, with validation tracks wherever the head needs them.
  const Split& split(const Dataset& usable, const Experiment& experiment, const Head& head);
  const Robustness& robustness(const Experiment& experiment);

 private:
  LabelledFeatures content_;
  bool skip_bad_;
  bool is_screened_ = false;
  std::map<std::pair<int, int64_t>, Dataset> usable_;
  std::map<std::tuple<const Dataset*, std::string, uint64_t, bool, int>, Split> splits_;
  std::map<std::string, Robustness> robustness_;
};

/// Why a job failed.
struct Fault {
  enum class Kind { bad_input, no_room, other };

  std::string message;
  Kind kind = Kind::other;

  static Fault of(const std::exception& error);
};

/// A head to cross-validate on some layers, with a folder of results to itself.
struct Job {
  /// Resolved.
  Experiment experiment;
  /// Below the output folder.
  fs::path folder;
  bool finished = false;
  std::optional<Fault> fault;

  // Filled in by Plan::check.
  /// Ascending, and as heads read them, each set with its training.
  std::vector<Layer> layers;
  std::vector<std::vector<Layer>> layer_sets;
  std::vector<TrainingPlan> trainings;
  const Split* split = nullptr;
  const Robustness* robustness = nullptr;
  const Fusion* fusion = nullptr;
  /// A hash of the weights, the folds and whatever else its settings do not tell. It is empty while
  /// the weights are on the hub.
  std::string inputs;

  [[nodiscard]] bool is_pending() const { return !finished && !fault; }
};

/// What takes the place of an experiment's own, where it is given.
struct Substitutes {
  std::shared_ptr<Extractor> extractor;
  std::optional<Fusion> fusion;
  /// It gets the usable tracks and the features' recipe. Without test tracks, heads are trained and
  /// nothing is scored.
  std::function<Split(const Dataset&, const Json& recipe)> split;
};

/// The jobs that read the same features, with their model opened and all that can be refused tried.
/// Planning writes nothing.
class Plan {
 public:
  /// Opens the model of `experiment`, and screens the corpus for it with the help of `store`.
  Plan(Corpus& corpus, const Experiment& experiment, nn::Device device, const fs::path& store = {},
       Download download = Download::if_missing, Substitutes substitutes = {});

  /// For a job with the same data and features. It is an InputError if it cannot run.
  void check(Job& job);
  /// This is no part of `check`, whose outcome is the same on every machine.
  void require_memory(const Job& job) const;

  [[nodiscard]] nn::Device device() const { return device_; }
  [[nodiscard]] const Corpus& corpus() const { return corpus_; }
  /// Null if the data are features already.
  [[nodiscard]] Extractor* extractor() const { return substitutes_.extractor.get(); }
  /// With all the layers that are on offer.
  [[nodiscard]] const Provenance& model() const { return model_; }
  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  /// For stored features it is the least that there can be.
  [[nodiscard]] int64_t rows(Layer layer) const;
  /// Of a layer that is to be extracted, as it is stored.
  [[nodiscard]] uint64_t bytes(Layer layer) const;
  /// What the job's training of this index holds in memory.
  [[nodiscard]] MatrixSize loaded(const Job& job, size_t training) const;

 private:
  const Fusion& fusion_for(const Experiment& experiment);
  [[nodiscard]] std::string hash_inputs(const Job& job) const;

  Corpus& corpus_;
  nn::Device device_;
  Download download_;
  Substitutes substitutes_;
  Provenance model_;
  const Dataset* dataset_;
  std::map<std::pair<std::string, int>, Fusion> fusions_;  // by --fuse and --pieces
  Split own_split_;
};

/// Those of the jobs that are pending, ascending.
std::vector<Layer> pending_layers(const std::vector<Job>& jobs);
/// For the pending jobs that pool layers whose frames no other reads: one pass that stores no
/// frames. It has no layers if there are no such jobs.
struct PooledPass : ExtractionRequest {
  std::vector<const Job*> jobs;
};

PooledPass plan_pooled_pass(
    const std::vector<Job>& jobs,
    const std::function<bool(Layer)>& has_frames = [](Layer) { return false; });

/// Whether one of them reads several, which must then all be there at once.
bool joins_layers(const std::vector<Job>& jobs);

}  // namespace mgc
