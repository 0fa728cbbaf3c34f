#pragma once

#include "mgc/io/file.h"

namespace mgc {

/// Each is empty, or has semicolons between its values.
struct Tags {
  /// The track's own, and then its album's.
  std::string artists;
  std::string genres;
};

/// A file that cannot be read has none.
Tags read_tags(const fs::path& path);

}  // namespace mgc
