#pragma once

#include <memory>

#include "mgc/features/store.h"

namespace mgc {

/// One layer's segments for each track of a dataset, still on disk.
struct FeatureSet {
  struct File {
    fs::path path;
    /// The key that a store's file must carry; empty for embeddings made elsewhere.
    std::string key;
  };

  /// "2", "final", or "external".
  std::string layer;
  std::vector<File> files;
  /// Changes whenever any value may have.
  std::string identity;
};

/// All that training reads: the tracks, and one or more layers of one model.
struct FeatureSource {
  std::string model;
  /// How the features were made, for the results.
  Json provenance;
  Dataset dataset;
  std::vector<FeatureSet> layers;
};

/// The given layers of a store, each file of which has been checked against the manifest.
FeatureSource open_stored_features(const FeatureStore& store, const Manifest& manifest,
                                   const std::vector<Layer>& layers);

/// The listed layers of a store; or a folder of per-track .npy or safetensors files, with a CSV
/// that gives each a label. `labels` may be empty for the folder's own labels.csv.
FeatureSource open_features(const fs::path& folder, const std::string& layers,
                            const fs::path& labels);

/// A feature set in memory: all tracks' segments, one after another.
struct SegmentMatrix {
  std::shared_ptr<float> values;
  int64_t width = 0;
  /// Track t has the rows from offsets[t] up to offsets[t + 1].
  std::vector<int64_t> offsets;

  [[nodiscard]] int64_t segments(size_t track) const { return offsets[track + 1] - offsets[track]; }
};

void require_memory_for_training(int64_t segments, int64_t width);

/// Refuses features that are not finite, differ in width or do not fit in memory.
SegmentMatrix load_segments(const FeatureSet& features);

}  // namespace mgc
