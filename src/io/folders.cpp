#include "mgc/io/folders.h"

#include <algorithm>

#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

constexpr size_t depth_limit = 32;

bool is_litter(const std::string& name) {
  const std::string lowered = lower(name);
  return name.starts_with("._") || name.starts_with(".mgc-") || lowered == ".ds_store" ||
         lowered == "thumbs.db" || lowered == "desktop.ini" || name == "__MACOSX" || name == ".git";
}

// "...And Justice for All" is an album; ".ipynb_checkpoints" is not.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') && !name.starts_with("..");
}

// `ancestors` holds the real paths of the folders being walked, which breaks loops of links.
void walk(const fs::path& root, const fs::path& relative, std::vector<fs::path>& ancestors,
          std::vector<fs::path>& files) {
  const fs::path folder = root / relative;
  if (ancestors.size() > depth_limit) {
    throw InputError("{} is nested more than {} folders deep.", folder.string(), depth_limit);
  }
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw InputError("{} cannot be listed ({}).", folder.string(), error.message());
  const fs::path real = fs::canonical(folder);
  if (std::any_of(ancestors.begin(), ancestors.end(),
                  [&](auto& above) { return is_inside(above, real); })) {
    return;
  }
  ancestors.push_back(real);
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    if (is_litter(name.string())) continue;
    if (entry.is_directory(error)) {
      walk(root, relative / name, ancestors, files);
    } else {
      files.push_back(relative / name);
    }
  }
  ancestors.pop_back();
}

}  // namespace

Listing list_files(const fs::path& folder, const std::function<bool(const fs::path&)>& is_wanted) {
  std::vector<fs::path> files;
  std::vector<fs::path> ancestors;
  walk(folder, "", ancestors, files);
  std::sort(files.begin(), files.end());
  Listing listing;
  std::vector<fs::path> hidden;
  std::error_code unreachable;
  std::vector<uint8_t> wanted(files.size());
  parallel_for(std::ssize(files),
               [&](int64_t index) { wanted[index] = is_wanted(folder / files[index]) ? 1 : 0; });
  for (size_t index = 0; const fs::path& file : files) {
    const fs::path parent = file.parent_path();
    const bool in_hidden_folder = std::any_of(parent.begin(), parent.end(), is_hidden);
    if (wanted[index++] != 0) {
      (in_hidden_folder ? hidden : listing.wanted).push_back(file);
    } else if (!fs::exists(folder / file, unreachable)) {
      log_warning("{} is a link to nothing, so whatever it stood for is left out",
                  (folder / file).string());
    } else if (!in_hidden_folder) {
      listing.others.push_back(file);
    }
  }
  warn_left_out(hidden, "in hidden folders");
  return listing;
}

std::vector<fs::path> expand_folders(const std::vector<std::string>& arguments,
                                     const std::function<bool(const fs::path&)>& is_wanted) {
  std::vector<fs::path> files;
  for (const std::string& argument : arguments) {
    const std::vector<fs::path> found = fs::is_directory(argument)
                                            ? list_files(argument, is_wanted).wanted
                                            : std::vector<fs::path>();
    for (const fs::path& file : found) files.push_back(argument / file);
    if (found.empty()) files.emplace_back(argument);
  }
  return files;
}

fs::path PathFinder::find(const fs::path& folder, std::string name) {
  std::error_code absent;
  if (fs::exists(folder / name, absent)) return folder / name;
  std::ranges::replace(name, '\\', '/');
  fs::path found = folder;
  for (const fs::path& part : fs::path(name)) {
    if (fs::exists(found / part, absent)) {
      found /= part;
      continue;
    }
    const auto [listed, is_new] = entries_.try_emplace(found);
    for (const fs::path& entry : is_new
                                     ? fs::directory_iterator(found.empty() ? "." : found, absent)
                                     : fs::directory_iterator())
      listed->second.emplace(name_key(entry.filename().string()), entry.filename());
    const auto [first, end] = listed->second.equal_range(name_key(part.string()));
    if (first == end) return folder / name;
    if (std::next(first) != end) {
      throw InputError("{} could be {} or {}. Spell it as one of them is.", (found / part).string(),
                       first->second.string(), std::next(first)->second.string());
    }
    found /= first->second;
  }
  return found;
}

void warn_left_out(const std::vector<fs::path>& files, std::string_view reason) {
  if (files.empty()) return;
  log_warning("left out {} {}: {}", count_of(files.size(), "file"), reason,
              list_some({files.begin(), files.end()}));
}

}  // namespace mgc
