#pragma once

#include "mgc/io/json.h"

namespace mgc {

/// A sweep's results.csv: a row for each entry, vote and fold. It holds no timings, so equal
/// results give equal bytes.
std::string tidy_csv(const Json& entries);

}  // namespace mgc
