#pragma once

#include <string>
#include <vector>

#include "mgc/data/dataset.h"

namespace mgc {

/// Positions in `Dataset::tracks`, ascending. No track is in two of the lists.
struct Fold {
  std::vector<size_t> train;
  std::vector<size_t> validation;
  std::vector<size_t> test;
};

using Split = std::vector<Fold>;

/// `name` is `3fold`, `paper`, `official`, or the path of a `track,fold` CSV. It is an error if a
/// fold would train without one of the genres.
Split make_split(const Dataset& dataset, const std::string& name, uint64_t seed);

/// Refuses a name that is a split for no dataset.
void require_split_name(const std::string& name);

}  // namespace mgc
