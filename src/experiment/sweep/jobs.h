#pragma once

#include "mgc/experiment/sweep.h"

namespace mgc {

/// Of a file or a folder, with or without a slash at its end.
inline std::string last_name_of(const fs::path& path) {
  return (path / "").parent_path().filename();
}

/// The canonical name of its model, or `table`.
std::string model_of(const Experiment& experiment);

// Both names have readable words, and then a cache key.
std::string features_name(const Experiment& experiment);
/// Relative to the sweep's folder. For `head_options` see cache_key.
fs::path job_folder(const Experiment& experiment, const Json& head_options = {});

/// For the log.
std::string title_of(const Job& job);
Subject subject_of(const Job& job);

/// The experiment once for each layer or set of layers, ascending. `available` is empty if the
/// model's layers are not known, and then a range or "all" stays as it is. So does a layer that the
/// model lacks, whose job then fails by itself.
std::vector<Experiment> by_layer(const Experiment& experiment, const std::vector<Layer>& available);

/// The experiments that read the same features of the same data. One process takes them through
/// their layers, so that no block is computed twice.
using Chain = std::vector<const Experiment*>;

/// The chains of the experiments that `only` accepts, in the order of the config.
std::vector<Chain> select_chains(const std::vector<Experiment>& experiments,
                                 const std::string& only);

/// The chains of `shard`. Whole chains are dealt, the costliest first, each to the shard with the
/// least so far. The deal follows from the settings alone, so that all shards agree on it whatever
/// each can download, read or lock.
std::vector<Chain> take_shard(const std::vector<Chain>& chains, Shard shard);

}  // namespace mgc
