#pragma once

#include <vector>

#include "mgc/core/random.h"
#include "mgc/data/relations.h"

namespace mgc {

/// All of a dataset's tracks, the skipped ones too, with what a split is drawn from.
struct Population {
  explicit Population(const Dataset& all)
      : dataset(all), relations(all), genres(all.class_indices()) {
    const auto untagged = static_cast<int>(all.classes().size());
    for (std::vector<int>& own : genres) {
      if (own.empty()) own = {untagged};
    }
  }

  const Dataset& dataset;
  Relations relations;
  /// Tracks with no tag count as a genre of their own.
  std::vector<std::vector<int>> genres;
};

/// Deals the `chosen` of a dataset's tracks into parts of about the given shares, with each genre
/// in those proportions. A family stays together. Returns the part of each chosen track.
std::vector<size_t> stratify(const Population& all, const std::vector<size_t>& chosen,
                             const std::vector<double>& shares, Random& random);

}  // namespace mgc
