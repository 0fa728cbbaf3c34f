#pragma once

// What a column's name says of it, in any letter case and with any punctuation.

#include "mgc/data/dataset.h"
#include "mgc/io/csv.h"

namespace mgc {

enum class Meaning {
  /// A measure or a category, for all that the name tells.
  none,
  /// pandas and R leave their index unnamed.
  unnamed,
  label,
  split,
  position,
  track_id,
  title,
  artist,
  album,
  /// Rows with one value repeat a recording.
  recording,
  /// Its size, length in samples, encoding or date.
  file_property,
  /// Of a song, or only of the excerpt in its file.
  duration,
  /// Any other name or id.
  identifier
};

Meaning meaning_of(const std::string& name);

/// Of several columns that name the track, the one with the lowest comes first.
int priority_as_id(const std::string& name);

using BondColumns = std::vector<std::pair<size_t, Evidence>>;

/// The columns that say which rows belong together. Albums count where no column names artists,
/// since different artists give their albums the same titles.
BondColumns bond_columns(const CsvReader& csv);
/// From the current row.
void add_bonds(Track& track, const CsvReader& csv, const BondColumns& columns);

}  // namespace mgc
