#pragma once
// What further files say about a dataset's tracks.

#include "mgc/data/dataset.h"

namespace mgc {

/// Takes a value of --groups: auto, none, a CSV of track and group, or Sturm's index of GTZAN. A
/// track that a file gives no group keeps its own.
void assign_groups(Dataset& dataset, const std::string& groups);

/// Renames the genres as a CSV of `from` and `to` says. An empty `to` leaves a genre out. In
/// tagging, each of the genres that a label lists is renamed.
void map_genres(Dataset& dataset, const fs::path& file, Task task);

/// Every track stays, even if it is left with no tag.
void keep_commonest_tags(Dataset& dataset, size_t count);

/// Applies the groups, the task, --top-tags and the least number of tracks in a genre. Returns the
/// positions that the remaining tracks had.
std::vector<size_t> annotate(Dataset& dataset, const DataSettings& data);

/// Lists the audio that the settings describe, with its test data, and annotates it.
Dataset load_audio(const DataSettings& data);
/// The files that it reads, but for the audio.
std::vector<fs::path> files_of(const DataSettings& data);

/// The partition of the tracks of --test, and the folder that their ids start with.
inline const std::string test_data = "test-data";

bool has_test_data(const Dataset& dataset);

}  // namespace mgc
