#pragma once
// Guards against an output that would destroy something. Commands call them before the long work.

#include <vector>

#include "mgc/io/file.h"

namespace mgc {

/// A kind of file that mgc writes.
struct OutputKind {
  /// As in "a report in HTML".
  std::string name;
  /// Whether an existing file is one, and so may be replaced by another.
  std::function<bool(const fs::path&)> recognises;
};

/// For a kind whose first 2,000 bytes begin with a match of this regular expression.
std::function<bool(const fs::path&)> begins_like(const std::string& pattern);

/// Refuses a folder, and a file that holds anything but that kind.
void require_replaceable(const fs::path& output, const OutputKind& kind);
/// Refuses an `output` that is one of the `inputs`, under any name.
void require_no_input(const fs::path& output, const std::vector<fs::path>& inputs);
/// Refuses a name that promises another format. It may have no extension, or one such as .tmp.
void require_extension(const fs::path& output, const std::vector<std::string>& extensions);

}  // namespace mgc
