#pragma once

#include <map>

#include "mgc/experiment/sweep.h"

namespace mgc {

/// The tracks that a model can use, with their splits.
class Corpus {
 public:
  explicit Corpus(Dataset dataset) : dataset_(std::move(dataset)) {}

  [[nodiscard]] const Dataset& dataset() const { return dataset_; }
  const Split& split(const TrainingSettings& settings);

 private:
  Dataset dataset_;
  std::map<Json, Split> splits_;
};

/// A sweep's dataset, screened once for all its models.
class SweepData {
 public:
  /// `audio_facts` is the file in which `remember` spares later runs the decoding.
  SweepData(SweepInput input, bool skip_bad, fs::path audio_facts);

  void remember() const;
  [[nodiscard]] const Dataset& dataset() const;
  const TrackGroups& groups();
  /// Null for audio.
  [[nodiscard]] const FeatureSource* table() const { return std::get_if<FeatureSource>(&input_); }
  /// Changes with the audio, the labels or the content of a split's file. It needs no model, so
  /// any process can tell whether another's job belongs to this data.
  std::string identity(const TrainingSettings& settings);
  /// A track that is too short for this model is a bad file.
  Corpus& corpus_for(const ExtractorFacts& model);

 private:
  SweepInput input_;
  bool skip_bad_;
  fs::path audio_facts_;
  std::optional<TrackGroups> groups_;
  std::map<std::string, std::string> identities_;  // by split
  std::map<std::pair<int, int64_t>, Corpus> corpora_;
};

}  // namespace mgc
