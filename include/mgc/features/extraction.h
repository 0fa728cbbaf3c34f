#pragma once

#include <set>

#include "mgc/features/extractor.h"
#include "mgc/features/store.h"

namespace mgc {

struct ExtractionRequest {
  /// Ascending.
  std::vector<Layer> layers;
  /// If there are any, no frames are stored, but each layer pooled into each number of pieces.
  std::set<int64_t> pieces;
  /// For a store that is scratch space: a track's lower layers are deleted once it has these.
  bool replace_lower_layers = false;
  /// Whether a later request will go on from the last of these layers.
  bool to_be_continued = false;
  AudioCache* cache = nullptr;
  /// For a store of degraded copies.
  const dsp::Degradation* degradation = nullptr;

  /// All that a head needs which pools into so many pieces, or with 0 reads frames.
  static ExtractionRequest for_head(std::vector<Layer> layers, int64_t pieces) {
    return {std::move(layers), pieces > 0 ? std::set{pieces} : std::set<int64_t>()};
  }
};

struct ExtractionSummary {
  /// The place that was claimed for them.
  FeatureStore store;
  Manifest manifest;
  size_t computed = 0;
  size_t reused = 0;
  double seconds = 0;
};

/// Screens a dataset for these layers of an extractor, sparing the files that the store has seen.
void screen_for_extraction(Dataset& dataset, Extractor& extractor, const std::vector<Layer>& layers,
                           const FeatureStore& store, bool skip_bad);

int64_t count_segments(const Dataset& dataset, const Extractor& extractor, Layer layer);

/// Computes what the store lacks for a screened dataset, then writes the manifest.
ExtractionSummary extract_features(const Dataset& dataset, Extractor& extractor,
                                   const FeatureStore& store, const ExtractionRequest& request);

}  // namespace mgc
