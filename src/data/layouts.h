#pragma once

// The layouts that load_dataset knows. Each returns nothing when `path` is not of its kind.

#include <optional>

#include "mgc/data/dataset.h"

namespace mgc {

std::optional<Dataset> load_fma(const fs::path& path, const std::string& subset);
std::optional<Dataset> load_ismir2004(const fs::path& path);
/// With `usual_tags`, it keeps the 50 that published figures are for.
std::optional<Dataset> load_magnatagatune(const fs::path& path, bool usual_tags);
std::optional<Dataset> load_jamendo(const fs::path& path);

}  // namespace mgc
