#pragma once

#include "mgc/features/extraction.h"

namespace mgc {

/// For a request with `pieces`. Returns the number of tracks that it computed.
size_t extract_pooled(const Dataset& dataset, Extractor& extractor, const FeatureStore& store,
                      const ExtractionRequest& request, const Json& recipe);

}  // namespace mgc
