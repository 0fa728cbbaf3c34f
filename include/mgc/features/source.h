#pragma once

#include <memory>
#include <set>

#include "mgc/dsp/degradation.h"
#include "mgc/features/segment_matrix.h"
#include "mgc/features/store.h"
#include "mgc/nn/device.h"

namespace mgc {

/// How rows are reduced to one: not at all, to their mean, or to their mean and then their standard
/// deviation.
enum class Pool { none, mean, meanstd };
Pool pool_named(const std::string& name);

/// How a track's rows become its segments.
struct Segmenting {
  Pool pool = Pool::none;
  /// A track is cut into this many, which are pooled one by one.
  int64_t pieces = 1;
  Framing window;
  bool whole_tracks = false;

  [[nodiscard]] MatrixSize loaded(MatrixSize stored, size_t tracks) const;
};

/// One track's rows, before they are read.
struct TrackRows {
  MatrixSize size;
  /// For errors.
  std::string name;
  /// Fills in all the values, which are finite.
  std::function<void(std::span<float>)> read;
  /// For rows that are on a GPU, or are stored pooled: [pieces, 2, width], each piece's means and
  /// standard deviations.
  std::function<std::vector<float>(int64_t pieces)> pool;
};

class FeatureSource;
using Features = std::shared_ptr<FeatureSource>;

struct DegradedFeatures {
  Features features;
  /// The start of one track as two spectrograms; see docs/formats.md.
  fs::path example;
};

/// What a head reads: one layer's rows for each track of a dataset. It may be a store, a table,
/// files that were made elsewhere, or several of these side by side.
class FeatureSource {
 public:
  virtual ~FeatureSource() = default;

  [[nodiscard]] virtual size_t tracks() const = 0;
  /// One for each part; none for a track that is left out.
  [[nodiscard]] virtual std::vector<TrackRows> open(size_t track) const = 0;
  /// The same features of degraded audio, for the `wanted` tracks alone.
  [[nodiscard]] virtual DegradedFeatures degraded(const dsp::Degradation& degradation,
                                                  const std::set<size_t>& wanted) const;
  /// Refuses tracks that differ in width.
  [[nodiscard]] virtual SegmentMatrix load(const Segmenting& segmenting) const;

  /// The same for a head that reads plain rows in every epoch. They are put on a GPU if they fit,
  /// and under `fast` on the CPU they are quantised once.
  [[nodiscard]] virtual SegmentMatrix load_onto(nn::Device device) const;

  /// What `load` would give.
  [[nodiscard]] MatrixSize size(const Segmenting& segmenting = {}) const;

  /// "2", "final", "external", or for several layers "2+5".
  std::string layer;
  /// Changes whenever any value may have.
  std::string identity;
  FeatureForm form;
};

/// .npy or safetensors files, one for each track.
Features features_in_files(std::vector<fs::path> files);
bool is_embedding_file(const fs::path& path);
/// A value may be NaN, for a table's empty cell.
Features features_in_memory(SegmentMatrix matrix);
/// `names` are those of the parts.
Features side_by_side(const std::vector<Features>& parts, const std::vector<std::string>& names);

/// Appends the tracks of `features`. Their rows go to a scratch file in `folder`, so they take no
/// memory.
void append_on_disk(SegmentMatrix& matrix, const FeatureSource& features,
                    const Segmenting& segmenting, const fs::path& folder);

/// All that training reads: the tracks, and one or more layers of one model.
struct LabelledFeatures {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Provenance provenance;
  Dataset dataset;
  std::vector<Features> layers;
};

/// Gives the store that holds a degraded copy of these tracks, after making it if that is possible.
using DegradedStores = std::function<FeatureStore(const dsp::Degradation&, const Dataset&)>;

/// The manifest's layers and tracks, each file of which has been checked against it. With
/// `pieces`, it is enough that the store has them pooled into so many. By default, degraded copies
/// are those that the store holds.
LabelledFeatures open_stored_features(const FeatureStore& store, const Manifest& manifest,
                                      int64_t pieces = 0, const DegradedStores& degraded = {});

/// What `identity` is for a layer of the manifest's tracks.
std::string identity_of(const Manifest& manifest, Layer layer);

/// A table, the listed `layers` of a store, or a folder of embeddings that were made elsewhere.
LabelledFeatures open_features(const DataSettings& data, const std::string& layers,
                               int64_t pieces = 0);

/// Writes features that have named columns as a table, with a row for each segment.
void export_table(const LabelledFeatures& source, const fs::path& path);
/// Refuses a `path` at which that would replace anything but such a table.
void require_replaceable_table(const fs::path& path);

}  // namespace mgc
