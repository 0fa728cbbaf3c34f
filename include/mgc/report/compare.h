#pragma once

#include "mgc/report/report.h"

namespace mgc {

struct CompareSettings {
  Selection selection;
  /// Whether a folder stands for its `selected` entry, in place of its rows.
  bool selected = false;
  /// Within one folder: whether to list every pair, or those with the best row.
  bool all_pairs = false;
  /// Whether rows with the same test tracks meet although their folds differ.
  bool different_folds = false;
};

/// Paired tests of each row of a folder against each of the others' rows, or between the rows of a
/// single folder, as docs/trust.md describes them.
Json compare_results(const std::vector<fs::path>& folders, const CompareSettings& settings);

std::string format_comparison(const Json& comparison);

}  // namespace mgc
