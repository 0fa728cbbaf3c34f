#pragma once

#include "mgc/experiment/results.h"

namespace mgc {

inline constexpr const char* per_genre_file = "per_genre.csv";

/// A row for each genre of each result and selection. docs/formats.md has the columns.
std::string per_genre_csv(const Results& results);

void require_replaceable_per_genre(const fs::path& folder);

}  // namespace mgc
