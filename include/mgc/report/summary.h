#pragma once

#include "mgc/io/json.h"

namespace mgc {

/// The accuracies of a results.json as a plain table, with a row for each entry.
std::string format_summary(const Json& results);

}  // namespace mgc
