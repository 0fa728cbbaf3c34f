#pragma once

#include "mgc/audio/resampler.h"
#include "mgc/data/dataset.h"

namespace mgc {

/// Writes each track of a screened dataset as `out/<id>.wav`, such that `out` reads as the same
/// dataset: with the same ids, labels, groups and folds.
void write_resampled(const Dataset& dataset, Resampling to, const fs::path& out);

}  // namespace mgc
