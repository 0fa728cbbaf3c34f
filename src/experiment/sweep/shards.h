#pragma once

#include "experiment/sweep/plan.h"

namespace mgc {

/// The chains of `shard`. Whole chains are dealt, the costliest first, each to the shard with the
/// least so far. The deal follows from the settings alone, so that all shards agree on it whatever
/// each can download, read or lock.
std::vector<Chain> take_shard(std::vector<Chain> chains, Shard shard);

}  // namespace mgc
