#include "data/relations/paths.h"

#include <fmt/ranges.h>

#include <unordered_map>

#include "data/relations/artists.h"
#include "data/relations/naming.h"
#include "mgc/core/text.h"
#include "mgc/data/gtzan.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

constexpr std::string_view separators = "_-. (";
constexpr size_t depth_limit = 32;

bool is_most_of(size_t part, size_t whole) {
  return 4 * part > 3 * whole;
}

}  // namespace

TrackPaths::TrackPaths(const Dataset& dataset)
    : tracks_(dataset.tracks),
      genres_(gtzan_genres.begin(), gtzan_genres.end()),
      task_(dataset.task()) {
  const std::vector<std::string> classes = dataset.classes();
  average_genre_ = tracks_.size() / classes.size();
  for (const std::string& genre : classes) genres_.insert(bare_key(name_key(genre)));
  for (size_t index = 0; index < tracks_.size(); ++index) {
    ++label_sizes_[tracks_[index].label];
    add(index, tracks_[index].id);
  }
  for (size_t index = 0; index < tracks_.size(); ++index) {
    for (const auto& [evidence, name] : tracks_[index].bonds) {
      if (evidence == Evidence::name) add(index, name);
    }
  }
}

void TrackPaths::add(size_t track, std::string name) {
  std::ranges::replace(name, '\\', '/');
  Path& path = paths_.emplace_back(Path{track, split(name_key(shared_name(name)), '/')});
  path.stem = std::move(path.folders.back());
  path.folders.pop_back();
  std::erase_if(path.folders, [&](const std::string& folder) {
    return is_variant_folder(folder) && !names_a_genre(folder);
  });
  path.folders.resize(std::min(path.folders.size(), depth_limit));
}

std::string TrackPaths::Path::folder(size_t depth) const {
  std::string text;
  for (const std::string& name : std::span(folders).first(depth)) {
    if (!is_split_folder(name)) text += name + '/';
  }
  return text;
}

bool TrackPaths::names_a_genre(std::string_view name) const {
  return genres_.contains(bare_key(name));
}

// For each path. Beside the endings that mgc knows, any other counts where the track that it is
// added to is there too, if it has a digit or is added to several: "love_me_do" is no copy of
// "love".
TrackPaths::Origins TrackPaths::origins() const {
  std::unordered_set<std::string> present;
  for (const Path& path : paths_) present.insert(path.beside(path.stem));
  Origins origins(paths_.size());
  std::unordered_map<std::string_view, std::vector<size_t>> endings;
  for (size_t index = 0; index < paths_.size(); ++index) {
    const std::string_view stem = paths_[index].stem;
    for (const std::string_view origin : origins_of(stem)) origins[index].emplace_back(origin);
    for (size_t at = 0; (at = stem.find_first_of(separators, at + 1)) < 250;) {
      if (present.contains(paths_[index].beside(stem.substr(0, at))))
        endings[stem.substr(at)].push_back(index);
    }
  }
  for (const auto& [ending, paths] : endings) {
    if (paths.size() == 1 && ending.find_first_of("0123456789") == std::string::npos) continue;
    for (const size_t index : paths) {
      const std::string& stem = paths_[index].stem;
      const std::string origin = stem.substr(0, stem.size() - ending.size());
      if (!std::ranges::contains(origins[index], origin)) origins[index].push_back(origin);
    }
  }
  return origins;
}

// The origins that several tracks have, less those that only count through a genre or a collection.
std::unordered_set<std::string> TrackPaths::find_songs(const Origins& origins) const {
  Shared named;
  for (size_t index = 0; index < paths_.size(); ++index) {
    const Path& path = paths_[index];
    const auto add = [&](std::string_view origin) {
      const bool is_folders_name =
          !path.folders.empty() && bare_key(path.folders.back()) == bare_key(origin);
      if (!is_generic_name(origin) && !names_a_genre(origin) && !is_folders_name)
        named.emplace_back(path.track, path.beside(origin));
    };
    // "x_7_clip2" is no clip of "x", but shows as well as "x_7" how common that name is.
    for (const std::string& origin : origins[index]) {
      add(origin);
      std::ranges::for_each(origins_of(origin), add);
    }
  }
  std::ranges::sort(named);
  named.erase(std::unique(named.begin(), named.end()), named.end());
  std::unordered_map<std::string, std::map<std::string_view, size_t>> uses;  // then by label
  for (const auto& [track, song] : named) ++uses[song][tracks_[track].label];
  std::unordered_set<std::string> songs;
  for (const auto& [song, by_label] : uses) {
    size_t all = 0;
    for (const auto& [label, count] : by_label) all += count;
    const bool has_one_genre = by_label.size() == 1 && task_ == Task::single_label;
    if (!is_most_of(all, has_one_genre ? label_sizes_.at(by_label.begin()->first) : average_genre_))
      songs.insert(song);
  }
  return songs;
}

TrackPaths::Shared TrackPaths::songs() const {
  const Origins all_origins = origins();
  const std::unordered_set<std::string> real = find_songs(all_origins);
  Shared songs;
  for (size_t index = 0; index < paths_.size(); ++index) {
    const Path& path = paths_[index];
    // train/rock/1 is not test/rock/1, but wav/1 is mp3/1.
    songs.emplace_back(path.track, fmt::format("/{}/{}", fmt::join(path.folders, "/"), path.stem));
    const auto add = [&](std::string song) {
      if (real.contains(song)) songs.emplace_back(path.track, std::move(song));
    };
    add(path.beside(path.stem));
    for (const std::string& origin : all_origins[index]) add(path.beside(origin));
  }
  return songs;
}

// For each track, from the top down: the folders that might be an album or an artist. Those of
// several genres, such as FMA's 000 to 155, only spread files.
std::vector<std::vector<std::string>> TrackPaths::album_folders() const {
  std::vector<std::vector<std::string>> found(tracks_.size());
  std::unordered_map<std::string, std::map<std::string_view, size_t>> labels;
  for (const Path& path : paths_) {
    std::vector<std::string>& own = found[path.track];
    if (!own.empty()) continue;
    for (size_t depth = 0; depth < path.folders.size(); ++depth) {
      const std::string& name = path.folders[depth];
      if (names_a_genre(name)) own.clear();
      if (!names_a_genre(name) && !is_split_folder(name) && !is_disc_folder(name) &&
          !is_placeholder(name))
        own.push_back(path.folder(depth + 1));
    }
    for (const std::string& folder : own) ++labels[folder][tracks_[path.track].label];
  }
  std::erase_if(labels, [](const auto& folder) {
    size_t all = 0;
    size_t commonest = 0;
    for (const auto& [label, count] : folder.second) {
      all += count;
      commonest = std::max(commonest, count);
    }
    const bool is_number = parse_number<int>(split_list(folder.first, '/').back()).has_value();
    return is_number ? commonest < all : !is_most_of(commonest + 1, all) || 2 * commonest <= all;
  });
  for (std::vector<std::string>& own : found)
    std::erase_if(own, [&](const std::string& folder) { return !labels.contains(folder); });
  return found;
}

// In each genre, the topmost folders of which there are enough to deal out.
TrackPaths::Shared TrackPaths::albums() const {
  const std::vector<std::vector<std::string>> folders = album_folders();
  std::map<std::string_view, std::vector<size_t>> by_label;
  for (size_t track = 0; track < tracks_.size(); ++track) {
    if (!folders[track].empty()) by_label[tracks_[track].label].push_back(track);
  }
  Shared albums;
  for (const auto& [label, tracks] : by_label) {
    std::map<std::string_view, std::vector<size_t>> chosen;
    for (size_t depth = 0; depth < depth_limit && chosen.size() < 3; ++depth) {
      std::map<std::string_view, std::vector<size_t>> deeper;
      for (const size_t track : tracks)
        deeper[folders[track][std::min(depth, folders[track].size() - 1)]].push_back(track);
      if (deeper.size() > chosen.size()) chosen = std::move(deeper);
    }
    // One folder with all of a genre is no album. Nor are two, unless they lie in the genre's own.
    const bool in_genre_folder =
        std::ranges::any_of(paths_[tracks.front()].folders,
                            [&](const std::string& folder) { return names_a_genre(folder); });
    const bool is_small = 2 * tracks.size() <= label_sizes_.at(label);
    if (chosen.size() < (in_genre_folder ? 2U : 3U) && !is_small) continue;
    for (const auto& [folder, members] : chosen) {
      for (const size_t track : members) albums.emplace_back(track, folder);
    }
  }
  return albums;
}

}  // namespace mgc
