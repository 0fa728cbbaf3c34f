#pragma once

#include "mgc/data/dataset.h"
#include "mgc/features/provenance.h"
#include "mgc/features/segment_writer.h"
#include "mgc/io/lease.h"

namespace mgc {

/// Its layers are those that all tracks have.
struct Manifest : Provenance {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Dataset dataset;
  /// False if it is from an earlier `decoding_version`, the first of which read no tags.
  bool is_current = true;
  /// By the number of pieces, the layers that all tracks have pooled.
  std::map<std::string, std::vector<Layer>> pooled;

  /// Those that a head can read: pooled into so many `pieces`, or with 0 as frames.
  [[nodiscard]] std::vector<Layer> layers_for(int64_t pieces) const;
};

/// A folder of features, laid out as docs/formats.md says. Each file carries a key made from its
/// audio's content, its layer and the recipe, so it is judged by itself and can never pass for
/// another's, whatever happened to the manifest.
class FeatureStore {
 public:
  explicit FeatureStore(const fs::path& folder) : folder_(folder), root_(folder) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// The same, or for a shelf the store that it is in.
  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path pooled_folder() const { return folder_ / "pooled"; }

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

  // A store has one recipe's features at its top, and those of others on shelves inside it.

  /// The place that has this recipe's features, or else the top.
  [[nodiscard]] FeatureStore find(const Json& recipe) const;
  /// The same store, whose files nobody moves while the result or a copy of it lives.
  [[nodiscard]] FeatureStore hold() const;
  /// Holds the place at which to write the manifest's features. That is the top, from which others
  /// are moved to a shelf, unless a process holds either.
  [[nodiscard]] FeatureStore claim(Manifest manifest) const;

  /// Fills in the manifest's `layers` and `pooled` from the files, which other processes may have
  /// added to.
  void write_manifest(Manifest& manifest) const;
  /// Deletes what mgc wrote there, the stores inside it included, and the folders that this
  /// empties.
  void remove() const;

 private:
  [[nodiscard]] FeatureStore shelf(const std::string& name) const;
  [[nodiscard]] std::optional<FeatureStore> find_shelf(const Json& recipe) const;
  [[nodiscard]] FeatureStore marked_in_use() const;
  [[nodiscard]] bool is_in_use() const;
  void move_to(const FeatureStore& other) const;
  void forget_misread(const Manifest& earlier, const Dataset& dataset) const;

  fs::path folder_;
  fs::path root_;
  std::shared_ptr<Lease> use_;
};

}  // namespace mgc
