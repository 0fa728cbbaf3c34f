#include "mgc/data/listing.h"

#include <algorithm>
#include <set>

#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// GTZAN's "blues.00000" has no extension, although it looks as if it had.
std::string without_extension(const std::string& name) {
  const std::string extension = fs::path(name).extension().string();
  const bool numeric = extension.find_first_not_of(".0123456789") == std::string::npos;
  const bool real = !numeric && extension.size() <= 12 && !extension.contains(' ');
  return real ? name.substr(0, name.size() - extension.size()) : name;
}

std::string folder_of(const fs::path& path) {
  return name_key(path.parent_path().filename().string());
}

}  // namespace

void assign_ids(std::vector<Track>& tracks, const fs::path& root) {
  const auto normal = [](const fs::path& path) { return fs::absolute(path).lexically_normal(); };
  fs::path base = normal(root / "x").parent_path();
  for (const Track& track : tracks) {
    if (!is_utf8(track.source.string())) {
      throw InputError("{} has a name that is not UTF-8. Rename it.", track.source.string());
    }
    while (!is_contained_name(normal(track.source).lexically_relative(base)))
      base = base.parent_path();
  }
  std::vector<std::string> full_names;
  for (Track& track : tracks) {
    full_names.push_back(normal(track.source).lexically_relative(base).string());
    track.id = without_extension(full_names.back());
  }
  // Giving a.wav its extension back can make it clash with a.wav.flac, hence the loop.
  for (bool changed = true; changed;) {
    changed = false;
    std::map<std::string, std::set<std::string>> owners;
    for (size_t index = 0; index < tracks.size(); ++index)
      owners[tracks[index].id].insert(full_names[index]);
    for (size_t index = 0; index < tracks.size(); ++index) {
      if (owners[tracks[index].id].size() == 1) continue;
      tracks[index].id = full_names[index];
      changed = true;
    }
  }
}

void unify_spelling(std::vector<Track>& tracks, std::string Track::* field,
                    const fs::path& source) {
  std::map<std::string, int> uses;
  for (const Track& track : tracks) ++uses[track.*field];
  std::map<std::string, Row> spellings;
  for (const auto& [spelling, count] : uses) spellings[name_key(spelling)].push_back(spelling);
  std::map<std::string, std::string> respelt;
  for (const auto& [key, all] : spellings) {
    if (all.size() == 1) continue;
    const std::string chosen =
        composed(std::ranges::max(all, {}, [&](const std::string& one) { return uses[one]; }));
    log_info("{} spells \"{}\" in {} ways; they count as one", source.string(), chosen, all.size());
    for (const std::string& one : all) respelt[one] = chosen;
  }
  for (Track& track : tracks) {
    if (const auto found = respelt.find(track.*field); found != respelt.end())
      track.*field = found->second;
  }
}

Dataset make_dataset(std::vector<Track> tracks, const fs::path& source) {
  unify_spelling(tracks, &Track::label, source);
  unify_spelling(tracks, &Track::group, source);
  if (!std::ranges::is_sorted(tracks, {}, &Track::id))
    std::ranges::stable_sort(tracks, {}, &Track::id);
  Dataset dataset;
  dataset.tracks.reserve(tracks.size());
  Track* earlier = nullptr;
  for (Track& track : tracks) {
    if (earlier != nullptr && track.id == earlier->id) {
      if (std::tie(track.label, track.group, track.partition) !=
          std::tie(earlier->label, earlier->group, earlier->partition)) {
        throw InputError(
            "{} lists {} twice, with different labels, groups or splits. Give it one row; with "
            "--multi-label, its label may be like rock;pop.",
            source.string(), track.id);
      }
      log_warning("{} lists {} twice; it counts once", source.string(), track.id);
      std::ranges::move(track.bonds, std::back_inserter(earlier->bonds));
      continue;
    }
    std::vector<Track>& list = track.fault.empty() ? dataset.tracks : dataset.skipped;
    earlier = &list.emplace_back(std::move(track));
  }
  if (dataset.tracks.empty()) throw InputError("{} lists no tracks.", source.string());
  return dataset;
}

std::string shared_name(const std::string& id) {
  return has_audio_extension(id) ? without_extension(id) : id;
}

TrackFinder::TrackFinder(const std::vector<Track>& tracks) {
  for (size_t index = 0; index < tracks.size(); ++index) {
    std::string id = tracks[index].id;
    // A table's further rows of one track, a#2 and a#3, answer to a as well.
    const size_t mark = id.rfind('#');
    if (tracks[index].source.empty() && mark != std::string::npos &&
        parse_number<int>(id.substr(mark + 1))) {
      add(id, index);
      id.resize(mark);
    }
    const std::string name = shared_name(id);
    add(name, index);
    if (!folder_of(id).empty()) folders_.insert(folder_of(id));
    if (name != id) add(id, index);
    for (const std::string& folder : std::set<std::string>{"", folder_of(id)})
      by_stem_[{name_key(fs::path(name).filename().string()), folder}][name].push_back(index);
  }
}

void TrackFinder::add(const std::string& name, size_t track) {
  by_name_[name].push_back(track);
  by_key_[name_key(name)][name].push_back(track);
}

std::vector<size_t> TrackFinder::find(std::string name, const std::string& where) const {
  const auto only = [&](const Index& owners) {
    if (owners.size() == 1) return owners.begin()->second;
    throw InputError("{}: {} could be {} or {}. Give its relative path.", where, name,
                     owners.begin()->first, std::next(owners.begin())->first);
  };
  std::replace(name.begin(), name.end(), '\\', '/');
  const fs::path path = fs::path(name).lexically_normal();
  const Row candidates{path.string(), without_extension(path.string())};
  for (const std::string& candidate : candidates) {
    if (const auto found = by_name_.find(candidate); found != by_name_.end()) return found->second;
  }
  for (const std::string& candidate : candidates) {
    if (const auto found = by_key_.find(name_key(candidate)); found != by_key_.end())
      return only(found->second);
  }
  // A folder that the dataset does not have, such as another machine's, says nothing. One that it
  // has must be the track's own: rock/intro is not jazz/intro.
  const std::string folder = folders_.contains(folder_of(path)) ? folder_of(path) : "";
  const std::string file = name_key(path.filename().string());
  for (const std::string& stem : {file, without_extension(file)}) {
    if (const auto found = by_stem_.find({stem, folder}); found != by_stem_.end())
      return only(found->second);
  }
  return {};
}

}  // namespace mgc
