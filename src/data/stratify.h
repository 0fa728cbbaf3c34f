#pragma once

#include <vector>

#include "mgc/core/random.h"
#include "mgc/data/dataset.h"

namespace mgc {

/// Deals tracks into parts of about the given shares, with each genre in those proportions.
/// Identical recordings, one name in several formats, and tracks of one group stay together.
/// Returns each track's part.
std::vector<size_t> stratify(const std::vector<Track>& tracks, const std::vector<double>& shares,
                             Random& random);

}  // namespace mgc
