#pragma once
// The kinds of features that `open_features` tells apart.

#include "mgc/features/source.h"

namespace mgc {

/// It has the one layer `final`.
LabelledFeatures open_table(const DataSettings& data);
LabelledFeatures open_embeddings(const DataSettings& data);

/// The name of the tensor `features`, or of the file's only tensor.
std::string features_in(const TensorFile& file);

/// One track's file: those features. A store's must carry `key`.
TrackRows open_track_file(const fs::path& path, const std::string& key = "");

}  // namespace mgc
