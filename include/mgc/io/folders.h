#pragma once

#include <functional>
#include <map>
#include <vector>

#include "mgc/io/file.h"

namespace mgc {

struct Listing {
  std::vector<fs::path> wanted;
  std::vector<fs::path> others;
};

/// The files below `folder`, sorted and relative to it, following links. Litter of file managers
/// is passed over. So are hidden folders, with a warning if they hold wanted files.
Listing list_files(const fs::path& folder, const std::function<bool(const fs::path&)>& is_wanted);

/// The arguments in order, with each folder replaced by the wanted files below it, if it has any.
std::vector<fs::path> expand_folders(const std::vector<std::string>& arguments,
                                     const std::function<bool(const fs::path&)>& is_wanted);

/// Finds files by paths that were typed, or saved on another system: in another Unicode form or
/// letter case, or with backslashes. It lists each folder once.
class PathFinder {
 public:
  /// `folder / name` as the disk spells it, or as it is given if there is no such file.
  fs::path find(const fs::path& folder, std::string name);

 private:
  std::map<fs::path, std::multimap<std::string, fs::path>> entries_;  // by folder and name_key
};

/// Warns that `files` are left out, and why.
void warn_left_out(const std::vector<fs::path>& files, std::string_view reason);

}  // namespace mgc
