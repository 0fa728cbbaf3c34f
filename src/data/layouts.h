#pragma once

// The layouts that load_dataset knows. Each returns nothing when `path` is not of its kind.

#include <optional>

#include "mgc/data/dataset.h"

namespace mgc {

std::optional<Dataset> load_fma(const fs::path& path, const std::string& subset);
std::optional<Dataset> load_ismir2004(const fs::path& path);

}  // namespace mgc
