#pragma once

#include "mgc/data/dataset.h"
#include "mgc/io/json.h"

namespace mgc {

/// A dataset's faults: files that cannot be used, are silent or are clipped, and repetitions.
class Audit {
 public:
  /// `dataset` is not yet screened.
  explicit Audit(Dataset dataset);

  /// As docs/trust.md describes it.
  [[nodiscard]] const Json& findings() const { return findings_; }

  /// Refuses a folder in which `write` would replace an input, or a file that no audit wrote.
  static void require_replaceable(const fs::path& folder, const std::vector<fs::path>& inputs);
  void write(const fs::path& folder) const;

 private:
  Dataset dataset_;
  Json findings_;
};

}  // namespace mgc
