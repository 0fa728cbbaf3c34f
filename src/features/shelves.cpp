// How several recipes and several processes share one store.

#include <atomic>

#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/features/store.h"

namespace mgc {
namespace {

constexpr std::string_view shelves = "other-models";
constexpr std::string_view turn_name = ".shelves.lease";
constexpr std::string_view use_prefix = ".in-use-";

// New weights under the old name, or a new extractor, leave the old features of no use.
bool is_outdated(const Manifest& present, const Manifest& wanted) {
  const auto differs = [&](const char* key) {
    return present.recipe.value(key, Json()) != wanted.recipe.value(key, Json());
  };
  return present.model == wanted.model && (differs("checkpoint") || differs("implementation"));
}

}  // namespace

FeatureStore FeatureStore::shelf(const std::string& name) const {
  FeatureStore store = *this;
  store.folder_ = folder_ / shelves / name;
  return store;
}

std::optional<FeatureStore> FeatureStore::find_shelf(const Json& recipe) const {
  std::error_code none;
  for (const fs::path& folder : fs::directory_iterator(folder_ / shelves, none)) {
    FeatureStore store = shelf(folder.filename());
    if (store.has_manifest() && store.read_manifest().recipe == recipe) return store;
  }
  return std::nullopt;
}

FeatureStore FeatureStore::find(const Json& recipe) const {
  return find_shelf(recipe).value_or(*this);
}

FeatureStore FeatureStore::marked_in_use() const {
  static std::atomic<int> count = 0;
  FeatureStore store = *this;
  fs::create_directories(folder_);
  store.use_ = std::make_shared<Lease>(
      folder_ / fmt::format("{}{}-{}.lease", use_prefix, process_mark(), count++));
  return store;
}

bool FeatureStore::is_in_use() const {
  bool in_use = false;
  std::error_code none;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder_, none), {})) {
    if (!file.filename().string().starts_with(use_prefix)) continue;
    Lease::is_held(file) ? in_use = true : fs::remove(file, none);
  }
  return in_use;
}

FeatureStore FeatureStore::hold() const {
  try {
    const Lease turn(folder_ / turn_name);
    return marked_in_use();
  } catch (const std::system_error&) {
    return *this;  // which may be read, but not written
  }
}

FeatureStore FeatureStore::claim(Manifest manifest) const {
  const Lease turn(folder_ / turn_name);
  std::optional<Manifest> present = has_manifest() ? std::optional(read_manifest()) : std::nullopt;
  const auto shelf_for = [&](const Manifest& of) {
    return shelf(hash_text(of.recipe.dump()).substr(0, 12));
  };
  FeatureStore own = *this;
  if (!present || present->recipe != manifest.recipe) {
    own = find_shelf(manifest.recipe).value_or(shelf_for(manifest));
    if (is_in_use() || own.is_in_use()) {
      log_info("another process uses {}, so these features are in {}", folder_.string(),
               own.folder_.string());
    } else {
      if (present && (own.has_manifest() || !is_outdated(*present, manifest))) {
        const FeatureStore away = shelf_for(*present);
        log_info("moving the features of {} to {}", present->model, away.folder_.string());
        move_to(away);
      }
      if (own.has_manifest()) own.move_to(*this);
      own = *this;
    }
    present = own.has_manifest() ? std::optional(own.read_manifest()) : std::nullopt;
  }
  own = own.marked_in_use();
  if (present) own.forget_misread(*present, manifest.dataset);
  // If the extraction is interrupted, the manifest still says whose features these are.
  if (!present || present->recipe != manifest.recipe) own.write_manifest(manifest);
  return own;
}

}  // namespace mgc
