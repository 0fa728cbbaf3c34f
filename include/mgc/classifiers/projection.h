#pragma once

// A small summary of a layer's features, from which a report draws its map of the tracks.

#include "mgc/features/segment_matrix.h"
#include "mgc/io/file.h"

namespace mgc {

/// The first principal components of the standardised features of up to 1,000 tracks.
struct Projection {
  /// [tracks, components]
  std::vector<float> values;
  /// Of each track. In tagging it is the track's commonest tag, or empty.
  std::vector<std::string> genres;
};

/// Into the folder of a layer's folds. A track's rows are averaged, and its `labels` are positions
/// in `classes`.
void write_projection(const fs::path& folder, const SegmentMatrix& features,
                      const std::vector<std::vector<int>>& labels,
                      const std::vector<std::string>& classes);

/// It is empty if the folder has none.
Projection read_projection(const fs::path& folder);

}  // namespace mgc
