#pragma once

#include <memory>

#include "mgc/data/table.h"
#include "mgc/dsp/degradation.h"
#include "mgc/features/segment_matrix.h"
#include "mgc/features/store.h"

namespace mgc {

/// One layer's segments for each track of a dataset.
struct FeatureSet {
  struct File {
    /// Empty for a track that is left without rows.
    fs::path path;
    /// The key that a store's file must carry; empty for embeddings made elsewhere.
    std::string key;
    /// In place of a file: [segments, width].
    std::shared_ptr<const StoredTensor> values;

    [[nodiscard]] bool is_absent() const { return path.empty() && !values; }
  };

  /// "2", "final", "external", or for several layers "2+5".
  std::string layer;
  std::vector<File> files;
  /// Changes whenever any value may have.
  std::string identity;
  FeatureForm form;
  /// The names of handcrafted features or of a table's.
  std::vector<std::string> columns;
  /// In place of `files`, a table's rows. Only here may a value be NaN, for an empty cell.
  std::optional<SegmentMatrix> table;
  /// In place of `files`, sets that are read side by side.
  std::vector<FeatureSet> parts;
  /// For a part that is another extractor's: which of the source's `fused`.
  std::optional<size_t> fused_from;
};

/// All that training reads: the tracks, and one or more layers of one model.
struct FeatureSource {
  std::string model;
  /// How the features were made, for the results.
  Json provenance;
  Dataset dataset;
  std::vector<FeatureSet> layers;
  /// Gives the store that holds a degraded copy of these tracks, after making it if that is
  /// possible. It is null for features that did not come from audio.
  std::function<FeatureStore(const dsp::Degradation&, const Dataset&)> degraded;
  std::vector<FeatureSource> fused;
};

/// That of all the layers of these models, side by side.
FeatureForm form_of(const std::vector<Manifest>& models);

/// What results record of how features were made.
Json provenance_of(const Manifest& manifest);

/// The given layers of a store, each file of which has been checked against the manifest.
FeatureSource open_stored_features(const FeatureStore& store, const Manifest& manifest,
                                   const std::vector<Layer>& layers);

/// The listed layers of a store; or a folder of per-track .npy or safetensors files, with a CSV
/// that gives each a label. `labels` may be empty for the folder's own labels.csv.
FeatureSource open_features(const fs::path& folder, const std::string& layers,
                            const fs::path& labels);

/// See the function of that name for a Dataset. No layer may have parts yet.
void drop_rare_genres(FeatureSource& source, size_t least);

bool is_embedding_file(const fs::path& path);

/// A CSV of features, as a model with the one layer `final`.
FeatureSource open_table(const fs::path& path, const TableSettings& settings, bool multi_label);
/// Writes features that have named columns as a CSV that `open_table` reads, a row for each
/// segment.
void export_table(const FeatureSource& source, const fs::path& path);
/// Refuses a `path` at which that would replace anything but such a table.
void require_replaceable_table(const fs::path& path);

/// How rows are reduced to one: not at all, to their mean, or to their mean and then their standard
/// deviation.
enum class Pool { none, mean, meanstd };

/// How a track's rows become its segments.
struct Segmenting {
  Pool pool = Pool::none;
  /// A track is cut into this many, which are pooled one by one.
  int64_t pieces = 1;
  Framing window;
  bool whole_tracks = false;

  [[nodiscard]] MatrixSize loaded(MatrixSize stored, size_t tracks) const;
};

/// Refuses features that are not finite or differ in width. `check` may refuse them by their size,
/// before any is read.
SegmentMatrix load_segments(const FeatureSet& features, const Segmenting& segmenting = {},
                            const std::function<void(MatrixSize)>& check = {});

/// Appends the tracks of each of `copies`. Their rows go to a scratch file in `folder`, so they
/// take no memory.
void add_copies(SegmentMatrix& matrix, const std::vector<FeatureSet>& copies,
                const Segmenting& segmenting, const fs::path& folder);

}  // namespace mgc
