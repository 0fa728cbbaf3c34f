#pragma once

#include <map>
#include <optional>

#include "mgc/data/dataset.h"
#include "mgc/encoders/layer.h"
#include "mgc/features/segment_writer.h"
#include "mgc/io/json.h"

namespace mgc {

struct Manifest {
  std::string model;
  std::string revision;
  /// See ExtractorFacts.
  Json recipe;
  int64_t width = 0;
  /// The layers that all tracks have.
  std::vector<Layer> layers;
  Dataset dataset;
  /// See location_of.
  std::string location;
  /// False if it is from an earlier `decoding_version`, the first of which read no tags.
  bool is_current = true;
};

/// The absolute path of an encoder that is not from the hub, as seen from here; or else empty.
std::string location_of(const Manifest& manifest);

/// A folder of features, laid out as docs/formats.md says. Each file carries a key made from its
/// audio's content, its layer and the recipe, so it is judged by itself and can never pass for
/// another's, whatever happened to the manifest.
class FeatureStore {
 public:
  explicit FeatureStore(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path file(Layer layer, const Track& track) const;
  static std::string key(const Json& recipe, Layer layer, const Track& track);

  /// Whether the track's file is there, whole, and made from this audio by this recipe.
  [[nodiscard]] bool holds(const Json& recipe, Layer layer, const Track& track) const;
  [[nodiscard]] bool holds_all(const Json& recipe, Layer layer, const Dataset& dataset) const;
  [[nodiscard]] std::unique_ptr<SegmentWriter> create(const Json& recipe, Layer layer,
                                                      const Track& track, int64_t width,
                                                      bool half) const;

  [[nodiscard]] bool has_manifest() const;
  [[nodiscard]] Manifest read_manifest() const;
  /// What an earlier run with this recipe learnt of the audio, by file hash.
  [[nodiscard]] std::map<std::string, AudioFacts> known_audio(const Json& recipe) const;
  /// Deletes the features of those tracks that were made from other samples of the same file.
  void forget_misread(const Dataset& dataset) const;
  /// Moves another model's features to a shelf inside the store, and takes this one's off it, so
  /// that a reused --out costs nobody hours of work.
  void switch_model(const std::string& model, const Json& recipe) const;
  /// Fills in `manifest.layers` from the files, which other processes may have added to.
  void write_manifest(Manifest& manifest) const;
  /// Deletes what mgc wrote there, the stores inside it included, and the folders that this
  /// empties.
  void remove() const;

 private:
  fs::path folder_;
};

}  // namespace mgc
