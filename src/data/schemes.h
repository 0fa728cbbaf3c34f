#pragma once

// The ways to give tracks their roles. Each takes the skipped tracks too, so that a bad file moves
// no other track.

#include <functional>
#include <map>

#include "data/stratify.h"

namespace mgc {

/// One fold: the role of each track, if it has one.
struct Turn {
  std::vector<std::optional<Role>> roles;
  int repeat = 1;
};

using Scheme = std::function<std::vector<Turn>(const Population& all, uint64_t seed)>;

/// The scheme that a value of --split stands for.
Scheme parse_scheme(const std::string& name);
/// One such as `paper`, whose name wins over a file's; or else an empty one.
Scheme named_scheme(const std::string& name);

/// Each track's part, counting from 0, if it has one.
using Parts = std::vector<std::optional<size_t>>;
/// Train, validation and test take the thirds 1-2-3, 2-3-1 and 3-1-2.
std::vector<Turn> rotate_thirds(const Parts& thirds);
/// Each of `count` parts is tested in turn, after training on all the others.
std::vector<Turn> test_each_part(const Parts& parts, size_t count, int repeat = 1);

std::vector<Turn> paper_turns(const Population& all, uint64_t seed);
std::vector<Turn> fault_filtered_turns(const Population& all, uint64_t seed);
/// From a CSV of track and fold.
std::vector<Turn> listed_turns(const Dataset& all, const fs::path& path);

/// The files in `folder` that are named like train, valid and test lists. It need not exist.
std::map<Role, fs::path> find_lists(const fs::path& folder);

/// A track that no list names is left out.
Turn turn_from_lists(const Dataset& all, const std::map<Role, fs::path>& lists);

}  // namespace mgc
