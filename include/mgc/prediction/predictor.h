#pragma once

#include <mutex>

#include "mgc/audio/recording.h"
#include "mgc/classifiers/classifier.h"
#include "mgc/eval/votes.h"
#include "mgc/prediction/heard_file.h"
#include "mgc/prediction/saved_model.h"

namespace mgc {

struct Decision {
  /// By the model's vote. Silence has none, and no probabilities.
  std::string genre;
  /// By class: the mean over the segments, calibrated.
  std::map<std::string, double> probabilities;
  /// If tracks may have several: all that it is given.
  std::vector<std::string> genres;
};

/// `genre`, `probabilities` and perhaps `genres`.
void to_json(Json& json, const Decision& decision);

/// A saved model that is ready for use. Threads may share it. A fault in an input is an InputError.
class Predictor {
 public:
  enum class Input { audio, embeddings, table };

  /// `encoders` says where the model's encoders are now, with a plus between them; it may be empty.
  Predictor(SavedModel model, nn::Device device, const std::string& encoders = "");

  [[nodiscard]] Input input() const { return input_; }
  [[nodiscard]] const std::vector<std::string>& classes() const { return model_.classes; }
  [[nodiscard]] int files_at_once() const;

  /// An audio file, or one of embeddings.
  [[nodiscard]] Decision classify(const fs::path& file) const;
  [[nodiscard]] Decision classify(const HeardFile& file) const;
  [[nodiscard]] Decision classify(const Recording& recording) const;

  /// Each row of a CSV, with its name.
  [[nodiscard]] std::vector<std::pair<std::string, Decision>> classify_rows(
      const fs::path& table) const;

  /// One of the layers or extractors that the head reads side by side.
  struct Part {
    size_t width = 0;
    /// Whether any audio gives one row, of handcrafted descriptors.
    bool is_summary = false;
    /// See ExtractorFacts.
    bool is_in_order = true;
  };
  /// Those of one track, for each part.
  using Rows = std::vector<std::vector<float>>;

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  /// Whether the head reads a track as a whole, and not segments that vote.
  [[nodiscard]] bool reads_whole_tracks() const;
  /// How many seconds one segment needs, if that is more than a frame.
  [[nodiscard]] double clip_seconds() const { return clip_seconds_; }

  /// Of mono audio. `name` is for errors.
  [[nodiscard]] Rows encode(std::span<const float> samples, int rate,
                            const std::string& name) const;
  /// [segments, classes]
  [[nodiscard]] std::vector<float> judge(Rows rows) const;
  /// An empty ballot stands for silence.
  [[nodiscard]] Decision decide(const Ballot& ballot) const;

 private:
  [[nodiscard]] Decision classify(const Extractor::Source& source, const Levels& levels) const;
  void load_heads(const SegmentMatrix& features) const;
  /// Refuses a model that was not trained on audio.
  [[nodiscard]] Track track_of(std::span<const float> samples, int rate,
                               const std::string& name) const;
  /// [segments, classes] of all its tracks, averaged over the heads.
  [[nodiscard]] std::vector<float> predict(const FeatureSource& features) const;
  /// Calls `more` whenever the rows have grown. It may take them away.
  Rows extract(const Extractor::Source& source, const std::function<void(Rows&)>& more) const;

  SavedModel model_;
  nn::Device device_;
  Input input_ = Input::audio;
  std::vector<ModelInput> inputs_;
  std::vector<Part> parts_;
  double clip_seconds_ = 0;
  Head head_;
  FeatureForm form_;
  Segmenting segmenting_;
  // The heads are loaded with the first input, which may be all that tells their width.
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Classifier>> heads_;
};

}  // namespace mgc
