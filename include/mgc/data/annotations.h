#pragma once
// What further files say about a dataset's tracks.

#include "mgc/data/dataset.h"

namespace mgc {

/// Takes a value of --groups: auto, none, a CSV of track and group, or Sturm's index of GTZAN. A
/// track that a file gives no group keeps its own.
void assign_groups(Dataset& dataset, const std::string& groups);

/// Leaves out the genres with fewer tracks than `least`. Returns the positions that the remaining
/// tracks had.
std::vector<size_t> drop_rare_genres(Dataset& dataset, size_t least);

/// Renames the genres as a CSV of `from` and `to` says. An empty `to` leaves a genre out.
/// With `multi_label`, each of the genres that a label lists is renamed.
void map_genres(Dataset& dataset, const fs::path& file, bool multi_label);

/// The partition of the tracks of --test, and the folder that their ids start with.
inline const std::string test_data = "test-data";

void add_test_data(Dataset& dataset, const Dataset& test, const fs::path& source);
bool has_test_data(const Dataset& dataset);

}  // namespace mgc
