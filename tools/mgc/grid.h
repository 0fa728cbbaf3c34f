#pragma once

#include <map>

#include "common_options.h"
#include "mgc/experiment/sweep.h"

namespace mgc::cli {

/// A sweep's lists: one for each setting that `run` has for its model and its head.
class Grid {
 public:
  Grid();
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  void add_to(Options& options);

  /// The models as objects, each without those of its own settings that a flag overrides.
  [[nodiscard]] Json models() const;
  /// Every combination, in the order of the config.
  std::vector<Variant> expand();

 private:
  void vary(size_t setting, const Json& model, std::vector<Variant>& variants);
  [[nodiscard]] const Option* find(const std::string& key) const;

  Variant current_;
  PrecisionOption precision_;
  /// These point into the two above.
  Options settings_;
  /// By key.
  std::map<std::string, Json> defaults_;
  std::map<std::string, RawValue> lists_;
};

}  // namespace mgc::cli
