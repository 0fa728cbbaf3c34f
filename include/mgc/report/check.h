#pragma once

#include "mgc/report/report.h"

namespace mgc {

struct Comparison {
  /// Nothing where the expected file leaves the cell empty.
  std::optional<double> expected;
  std::optional<double> measured;
};

/// How the results fare against one expected row.
struct Verdict {
  std::string name;
  std::string layer;
  double tolerance = 0;
  Comparison segment;
  Comparison track;
  /// "ok", "miss" or "missing"
  std::string status;
  /// Why it did not pass.
  std::string reason;

  [[nodiscard]] bool passed() const { return status == "ok"; }
};

/// A verdict for each row of `expected` that `only` accepts. A row's own `tolerance` column comes
/// before `tolerance`. Both are in points.
std::vector<Verdict> check_results(const Report& report, const fs::path& expected, double tolerance,
                                   const std::string& only);

std::string format_verdicts(const std::vector<Verdict>& verdicts);
std::string format_junit(const std::vector<Verdict>& verdicts);
Json to_json(const std::vector<Verdict>& verdicts);

}  // namespace mgc
