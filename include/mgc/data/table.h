#pragma once

#include "mgc/data/dataset.h"
#include "mgc/io/json.h"

namespace mgc {

/// A CSV of features. Each row is a track without audio.
struct FeatureTable {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Dataset dataset;
  /// A category has a feature for each of its values.
  std::vector<std::string> features;
  /// Tracks × features. An empty cell is NaN.
  std::vector<float> values;
  /// What each column became, by name.
  Json columns;
};

/// In tagging, a label may list several genres, and the rows of one id become one track.
FeatureTable read_table(const DataSettings& settings);

struct NewRows {
  /// Each one's id, or else its file and line.
  std::vector<std::string> names;
  std::vector<float> values;
};

/// Rows with the `features` of an earlier table, whose columns had these `uses`. They need no
/// label.
NewRows read_new_rows(const fs::path& path, const Json& uses,
                      const std::vector<std::string>& features);

}  // namespace mgc
