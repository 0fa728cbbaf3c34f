#include "presets.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "mgc/core/text.h"

namespace mgc::cli {

fs::path presets_folder() {
  // This code is in the program, whose name in the link map is empty, or in the Python module.
  Dl_info unused{};
  link_map* own = nullptr;
  dladdr1(reinterpret_cast<void*>(presets_folder), &unused, reinterpret_cast<void**>(&own),
          RTLD_DL_LINKMAP);
  const fs::path beside =
      fs::canonical(*own->l_name != 0 ? own->l_name : "/proc/self/exe").parent_path();
  // The build folder and the wheel have them beside it.
  return fs::weakly_canonical(fs::exists(beside / "mgc-presets") ? beside / "mgc-presets"
                                                                 : beside / MGC_PRESETS);
}

std::vector<std::string> preset_names(const std::string& subfolder, const std::string& extension) {
  std::vector<std::string> names;
  std::error_code no_folder;
  for (const fs::directory_entry& file :
       fs::directory_iterator(presets_folder() / subfolder, no_folder)) {
    if (file.path().extension() == extension) names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

fs::path find_preset(const std::string& name, const std::string& subfolder,
                     const std::string& extension) {
  if ((fs::exists(name) && !fs::is_directory(name)) || fs::path(name).has_parent_path())
    return name;
  const std::string stem =
      lower(extension_of(name) == extension ? fs::path(name).stem().string() : name);
  const std::vector<std::string> names = preset_names(subfolder, extension);
  if (!std::ranges::contains(names, stem))
    throw InputError("{} is neither a file nor a preset. The presets are {}.{}", name,
                     list_some(names, names.size()), did_you_mean(stem, names));
  return presets_folder() / subfolder / (stem + extension);
}

}  // namespace mgc::cli
