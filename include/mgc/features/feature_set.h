#pragma once

#include <memory>

#include "mgc/data/table.h"
#include "mgc/features/store.h"

namespace mgc {

/// A feature set in memory: all tracks' segments, one after another.
struct SegmentMatrix {
  std::shared_ptr<float> values;
  int64_t width = 0;
  /// Track t has the rows from offsets[t] up to offsets[t + 1].
  std::vector<int64_t> offsets{0};

  /// Makes room for the rows that `offsets` and `width` call for.
  void allocate();
  [[nodiscard]] int64_t rows() const { return offsets.back(); }
  [[nodiscard]] int64_t segments(size_t track) const { return offsets[track + 1] - offsets[track]; }
  [[nodiscard]] std::span<float> values_of(size_t track) const {
    return {values.get() + offsets[track] * width, static_cast<size_t>(segments(track) * width)};
  }
};

/// One layer's segments for each track of a dataset.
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
  /// The names of handcrafted features or of a table's. Those are on scales of their own.
  std::vector<std::string> columns;
  /// In place of `files`, a table's rows. Only here may a value be NaN, for an empty cell.
  std::optional<SegmentMatrix> table;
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

/// A CSV of features, as a model with the one layer `final`.
FeatureSource open_table(const fs::path& path, const TableSettings& settings, bool multi_label);
/// Writes features that have named columns as a CSV that `open_table` reads, a row for each
/// segment.
void export_table(const FeatureSource& source, const fs::path& path);

/// How a track's segments are reduced to one row: not at all, to their mean, or to their mean and
/// then their standard deviation.
enum class Pool { none, mean, meanstd };

struct MatrixSize {
  int64_t rows = 0;
  int64_t width = 0;

  [[nodiscard]] MatrixSize pooled(Pool pool, size_t tracks) const;
  [[nodiscard]] uint64_t bytes() const {
    return static_cast<uint64_t>(rows * width) * sizeof(float);
  }
};

/// Refuses features that are not finite or differ in width. `check` may refuse them by their size,
/// before any is read.
SegmentMatrix load_segments(const FeatureSet& features, Pool pool,
                            const std::function<void(MatrixSize)>& check = {});

}  // namespace mgc
