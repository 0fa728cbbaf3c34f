#include "mgc/data/dataset.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "data/layouts.h"
#include "data/relations/artists.h"
#include "mgc/audio/tags.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

void add_artist_tag(Track& track, const Tags& tags) {
  if (!tags.artists.empty()) track.bonds.push_back({Evidence::artist_tag, tags.artists});
}

Dataset load_manifest(const fs::path& path) {
  TrackListReader list(path, path_heading());
  const bool own = path.filename() == own_manifest_name;
  PathFinder files;
  std::vector<Track> tracks;
  while (std::optional<Track> track = list.next()) {
    track->source = files.find(path.parent_path(), list.name());
    if (own) track->fault = list.csv().cell("skipped");
    tracks.push_back(std::move(*track));
  }
  read_artist_tags(tracks);
  assign_ids(tracks, path.parent_path().empty() ? "." : path.parent_path());
  return list.dataset_of(std::move(tracks));
}

Dataset load_resampled_folder(const fs::path& folder) {
  Dataset dataset = load_manifest(folder / own_manifest_name);
  std::set<fs::path> listed;
  for (const Track& track : dataset.tracks) listed.insert(track.source);
  std::vector<fs::path> unlisted = list_files(folder, is_audio_file).wanted;
  std::erase_if(unlisted, [&](const fs::path& file) { return listed.contains(folder / file); });
  warn_left_out(unlisted, fmt::format("missing from {}", own_manifest_name));
  return dataset;
}

// GTZAN's archives wrap the genres in one or two folders of well-known names.
std::optional<fs::path> wrapper_of(const std::vector<fs::path>& files) {
  static const std::set<std::string> wrappers{"data", "genres", "genres_original", "gtzan"};
  const fs::path first = *files.front().begin();
  const bool wrapped =
      wrappers.contains(lower(first.string())) &&
      std::all_of(files.begin(), files.end(), [&](const fs::path& file) {
        return *file.begin() == first && std::distance(file.begin(), file.end()) > 2;
      });
  return wrapped ? std::optional(first) : std::nullopt;
}

std::vector<fs::path> list_audio(const fs::path& root) {
  Listing listing = list_files(root, is_audio_file);
  if (!listing.others.empty()) {
    log_info("ignoring {} with no audio: {}", count_of(listing.others.size(), "file"),
             list_some({listing.others.begin(), listing.others.end()}, 3));
  }
  return std::move(listing.wanted);
}

bool is_placeholder_genre(const std::string& tag) {
  const std::string key = bare_key(name_key(tag));
  return is_missing(tag) || key == "unknown" || key == "unknowngenre" || key == "genre";
}

Dataset load_tagged_library(const fs::path& root) {
  const std::vector<fs::path> files = list_audio(root);
  std::vector<Track> tracks(files.size());
  parallel_for(std::ssize(files), [&](int64_t index) {
    Track& track = tracks[index];
    track.source = root / files[index];
    const Tags tags = read_tags(track.source);
    track.label = tags.genres;
    if (parse_role(*files[index].begin())) track.partition = lower(files[index].begin()->string());
    add_artist_tag(track, tags);
  });
  assign_ids(tracks, root);
  std::vector<fs::path> unlabelled;
  std::erase_if(tracks, [&](const Track& track) {
    const bool has_none = is_placeholder_genre(track.label);
    if (has_none) unlabelled.push_back(track.source);
    return has_none;
  });
  if (tracks.empty())
    throw InputError("{} has no audio with a genre in its tags, which --labels tags needs.",
                     root.string());
  warn_left_out(unlabelled, "with no genre in the tags");
  return make_dataset(std::move(tracks), root);
}

Dataset load_genre_folders(fs::path root) {
  std::vector<fs::path> files = list_audio(root);
  while (const auto wrapper = files.empty() ? std::nullopt : wrapper_of(files)) {
    root /= *wrapper;
    for (fs::path& file : files) file = file.lexically_relative(*wrapper);
  }
  // In train/jazz/a.wav and test/jazz/b.wav the genre is the second folder.
  const bool has_sides = std::ranges::all_of(files, [](const fs::path& file) {
    return !file.has_parent_path() || parse_role(*file.begin());
  });
  std::vector<Track> tracks;
  std::vector<fs::path> loose;
  for (const fs::path& file : files) {
    const std::vector<std::string> parts(file.begin(), file.end());
    if (parts.size() < (has_sides ? 3U : 2U)) {
      loose.push_back(file);
      continue;
    }
    tracks.push_back({.source = root / file,
                      .label = parts[has_sides ? 1 : 0],
                      .partition = has_sides ? lower(parts[0]) : ""});
  }
  if (tracks.empty()) {
    throw InputError(
        "{} has no audio in genre folders. Give a folder with a subfolder for each "
        "genre or a CSV with the columns path and label, or take the genres from the files with "
        "--labels tags.",
        root.string());
  }
  warn_left_out(loose, "outside any genre folder");
  read_artist_tags(tracks);
  assign_ids(tracks, root);
  return make_dataset(std::move(tracks), root);
}

}  // namespace

std::optional<Role> parse_role(const std::string& name) {
  static const std::map<std::string, Role> roles{
      {"train", Role::train},    {"training", Role::train},   {"dev", Role::validation},
      {"val", Role::validation}, {"valid", Role::validation}, {"validation", Role::validation},
      {"test", Role::test},      {"testing", Role::test}};
  const auto found = roles.find(lower(name));
  return found == roles.end() ? std::nullopt : std::optional(found->second);
}

std::string Track::artists() const {
  std::string names;
  for (const auto& [evidence, text] : bonds) {
    if (evidence == Evidence::artist_tag || evidence == Evidence::artist_column)
      names += (names.empty() ? "" : ";") + text;
  }
  return names;
}

void read_artist_tags(std::vector<Track>& tracks) {
  parallel_for(std::ssize(tracks), [&](int64_t index) {
    Track& track = tracks[index];
    if (split_artists(track.artists()).empty()) add_artist_tag(track, read_tags(track.source));
  });
}

std::vector<Track> Dataset::all_tracks() const {
  std::vector<Track> all = tracks;
  all.insert(all.end(), skipped.begin(), skipped.end());
  return all;
}

std::string label_of_tags(const std::vector<std::string>& tags) {
  return tags.empty() ? no_tags : fmt::format("{}", fmt::join(tags, ";"));
}

void Dataset::allow_several_genres() {
  std::map<std::string, std::string> spellings;
  for (const Track& track : all_tracks()) {
    std::set<std::string> genres;
    for (const std::string& genre : split_genres(track.label))
      genres.insert(spellings.try_emplace(name_key(genre), genre).first->second);
    if (genres.empty() && track.label != no_tags)
      throw InputError("{} has no genre in its label {}.", track.id, track.label);
    listed_genres[track.label].assign(genres.begin(), genres.end());
  }
}

std::span<const std::string> Dataset::genres_of(const Track& track) const {
  if (task() == Task::tagging) return listed_genres.at(track.label);
  return {&track.label, 1};
}

std::vector<std::string> Dataset::classes() const {
  std::set<std::string> names;
  for (const Track& track : tracks) names.insert(genres_of(track).begin(), genres_of(track).end());
  return {names.begin(), names.end()};
}

std::vector<std::vector<int>> Dataset::class_indices() const {
  const std::vector<std::string> names = classes();
  std::vector<std::vector<int>> indices;
  for (const Track& track : tracks) {
    std::vector<int>& own = indices.emplace_back();
    for (const std::string& genre : genres_of(track))
      own.push_back(static_cast<int>(std::ranges::lower_bound(names, genre) - names.begin()));
  }
  return indices;
}

Dataset load_dataset(const DataSettings& settings) {
  const fs::path path = settings.path;
  const std::string& subset = settings.subset;
  if (!fs::exists(path)) throw InputError("{} does not exist.", path.string());
  if (settings.labels == "tags") {
    if (!fs::is_directory(path) || !subset.empty())
      throw InputError("--labels tags is for a folder of audio, without --subset.");
    return load_tagged_library(path);
  }
  if (fs::is_directory(path) && fs::exists(path / own_manifest_name) && subset.empty()) {
    return load_resampled_folder(path);
  }
  if (auto fma = load_fma(path, subset)) return std::move(*fma);
  if (!subset.empty()) throw InputError("--subset is for FMA, and {} is not FMA.", path.string());
  if (auto ismir = load_ismir2004(path)) return std::move(*ismir);
  if (auto magna = load_magnatagatune(path, settings.top_tags == 0)) return std::move(*magna);
  if (auto jamendo = load_jamendo(path)) return std::move(*jamendo);
  if (fs::is_directory(path)) return load_genre_folders(path);
  if (is_audio_file(path)) {
    throw InputError(
        "{} is one audio file. Give a folder with a subfolder for each genre, or a CSV "
        "with the columns path and label.",
        path.string());
  }
  return load_manifest(path);
}

}  // namespace mgc
