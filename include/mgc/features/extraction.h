#pragma once

#include "mgc/features/extractor.h"
#include "mgc/features/store.h"

namespace mgc {

struct ExtractionSummary {
  Manifest manifest;
  size_t computed = 0;
  size_t reused = 0;
  double seconds = 0;
};

/// Screens a dataset for this extractor, sparing the files that the store has seen.
void screen_for_extraction(Dataset& dataset, Extractor& extractor, const FeatureStore& store,
                           bool skip_bad);

int64_t count_segments(const Dataset& dataset, const Extractor& extractor);

/// Computes what the store lacks for a screened dataset, then writes the manifest.
ExtractionSummary extract_features(const Dataset& dataset, Extractor& extractor,
                                   const FeatureStore& store);

}  // namespace mgc
