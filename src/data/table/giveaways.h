#pragma once
// Columns that tell a row's genre without measuring its music.

#include "data/table/profile.h"

namespace mgc {

inline const std::string row_count_use = "a count of the rows";
inline const std::string recoded_label_use = "the label in another coding";
inline const std::string file_property_use = "a property of the file";

/// What the column is, if its cells show that it is such a one; or else nothing. `labels` has a
/// number for each row's label, counting from 0.
std::string find_giveaway(const ColumnProfile& column, const std::vector<int>& labels);

/// Whether nine in ten of its numbers lie within 5% of their median, as the lengths of excerpts do.
bool is_nearly_constant(const ColumnProfile& column);

}  // namespace mgc
