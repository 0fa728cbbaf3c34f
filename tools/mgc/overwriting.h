#pragma once
// Guards against an output that would destroy something.

#include "mgc/io/outputs.h"

namespace mgc::cli {

/// Refuses a folder whose results are a sweep's, or are not mgc's.
void require_free_for_results(const fs::path& out);

}  // namespace mgc::cli
