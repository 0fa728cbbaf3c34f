#include "mgc/data/annotations.h"

#include <fmt/ranges.h>

#include "data/relations/artists.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

struct GroupRow {
  std::string track;
  std::string group;
  std::string where;
};

std::vector<GroupRow> read_group_rows(const fs::path& file) {
  std::vector<GroupRow> rows;
  const Heading group(Row{"group", "artist", "artists", "artist_name", "artist_id"});
  if (CsvReader::has_header(file, {track_heading(), group})) {
    for (CsvReader csv(file, {track_heading(), group}); csv.next();)
      rows.push_back({csv.filled_cell(track_heading()), csv.cell(group), csv.where()});
    return rows;
  }
  // blues.00000.wav ::: John Lee Hooker ::: One Bourbon, One Scotch And One Beer
  constexpr std::string_view mark = ":::";
  for (const auto& [text, where] : read_lines(file)) {
    const size_t first = text.find(mark);
    if (first == std::string::npos) continue;
    const std::string rest = text.substr(first + mark.size());
    rows.push_back({std::string(trim(text.substr(0, first))),
                    std::string(trim(rest.substr(0, rest.find(mark)))), where});
  }
  if (rows.empty()) {
    throw InputError(
        "{} is neither a CSV with the columns track and group, nor an index with lines like `track "
        "::: artist ::: title`.",
        file.string());
  }
  return rows;
}

// Orders and spells the tracks as a listing does.
void relist(Dataset& dataset, std::vector<Track> tracks, const fs::path& source) {
  const Task task = dataset.task();
  dataset = make_dataset(std::move(tracks), source);
  if (task == Task::tagging) dataset.allow_several_genres();
}

std::map<std::string, size_t> count_tracks(const Dataset& dataset) {
  std::map<std::string, size_t> sizes;
  for (const Track& track : dataset.tracks) {
    for (const std::string& genre : dataset.genres_of(track)) ++sizes[genre];
  }
  return sizes;
}

std::vector<size_t> drop_rare_genres(Dataset& dataset, size_t least) {
  std::map<std::string, size_t> sizes = count_tracks(dataset);
  const auto is_rare = [&](const std::string& genre) { return sizes[genre] < least; };
  Row rare = dataset.classes();
  std::erase_if(rare, std::not_fn(is_rare));
  for (auto& [label, genres] : dataset.listed_genres) std::erase_if(genres, is_rare);
  const auto is_left_out = [&](const Track& track) {
    return track.label != no_tags && std::ranges::all_of(dataset.genres_of(track), is_rare);
  };
  std::vector<size_t> kept;
  for (size_t index = 0; index < dataset.tracks.size(); ++index) {
    if (!is_left_out(dataset.tracks[index])) kept.push_back(index);
  }
  if (kept.empty())
    throw InputError("no genre has the {} tracks that --min-tracks asks for.", least);
  if (rare.empty()) return kept;
  std::erase_if(dataset.skipped, is_left_out);
  const size_t tracks = std::erase_if(dataset.tracks, is_left_out);
  log_info("left out {} with fewer than {} tracks, and so {}: {}", count_of(rare.size(), "genre"),
           least, count_of(tracks, "track"), list_some(rare, 10));
  return kept;
}

void add_test_data(Dataset& dataset, const Dataset& test, const fs::path& source) {
  std::vector<Track> tracks = dataset.all_tracks();
  for (Track& track : test.all_tracks()) {
    track.id = fmt::format("{}/{}", test_data, track.id);
    track.partition = test_data;
    tracks.push_back(std::move(track));
  }
  relist(dataset, std::move(tracks), source);
}

}  // namespace

void assign_groups(Dataset& dataset, const std::string& groups) {
  dataset.is_ungrouped = lower(groups) == "none";
  if (dataset.is_ungrouped || groups.empty() || lower(groups) == "auto") return;
  const fs::path file = groups;
  std::vector<Track> tracks = dataset.all_tracks();
  const TrackFinder finder(tracks);
  std::vector<std::string> absent;
  for (const GroupRow& row : read_group_rows(file)) {
    if (is_placeholder(row.group)) continue;
    const std::vector<size_t> found = finder.find(row.track, row.where);
    if (found.empty()) absent.push_back(row.track);
    for (const size_t index : found) {
      Track& track = tracks[index];
      if (track.is_regrouped && name_key(track.group) != name_key(row.group))
        throw InputError("{} puts {} in a second group.", row.where, track.id);
      track.group = row.group;
      track.is_regrouped = true;
    }
  }
  const auto count = std::ranges::count_if(tracks, &Track::is_regrouped);
  if (count == 0)
    throw InputError("{} gives a group to none of the tracks, such as {}.", file.string(),
                     tracks.front().id);
  log_info("{} gives groups to {} of {}", file.string(), count, count_of(tracks.size(), "track"));
  if (!absent.empty() && count < std::ssize(tracks)) {
    log_warning("the dataset lacks {} of {}: {}", count_of(absent.size(), "track"), file.string(),
                list_some(absent));
  }
  unify_spelling(tracks, &Track::group, file);
  // A table's tracks keep their order, which is that of its rows of values.
  auto from = tracks.begin();
  for (auto* list : {&dataset.tracks, &dataset.skipped}) {
    for (Track& track : *list) track = std::move(*from++);
  }
}

void map_genres(Dataset& dataset, const fs::path& file, Task task) {
  const bool had_test_data = has_test_data(dataset);
  std::map<std::string, std::string> names;
  for (CsvReader csv(file, {"from", "to"}); csv.next();) {
    const std::string to = is_missing_label(csv.cell("to")) ? "" : csv.cell("to");
    const auto [name, added] = names.emplace(name_key(csv.filled_cell("from")), to);
    if (!added && name_key(name->second) != name_key(to))
      throw InputError("{} gives {} a second name.", csv.where(), csv.cell("from"));
  }
  const auto is_mapped = [&](const std::string& genre) { return names.contains(name_key(genre)); };
  std::set<std::string> unused;
  for (const auto& [from, to] : names) unused.insert(from);
  std::vector<Track> tracks = dataset.all_tracks();
  for (Track& track : tracks) {
    std::vector<std::string> genres = task == Task::tagging && !is_mapped(track.label)
                                          ? split_genres(track.label)
                                          : std::vector{track.label};
    if (std::ranges::none_of(genres, is_mapped)) continue;
    for (std::string& genre : genres) {
      unused.erase(name_key(genre));
      if (is_mapped(genre)) genre = names[name_key(genre)];
    }
    std::erase(genres, "");
    track.label = fmt::format("{}", fmt::join(genres, ";"));
  }
  if (!unused.empty())
    log_warning("{} renames what is no track's genre: {}", file.string(),
                list_some({unused.begin(), unused.end()}));
  if (const size_t left_out =
          std::erase_if(tracks, [](const Track& track) { return track.label.empty(); }))
    log_info("{} leaves out {}", file.string(), count_of(left_out, "track"));
  relist(dataset, std::move(tracks), file);
  if (had_test_data && !has_test_data(dataset))
    throw InputError("{} leaves out every track of the test data.", file.string());
}

void keep_commonest_tags(Dataset& dataset, size_t count) {
  if (dataset.task() != Task::tagging) throw InputError("--top-tags is for --multi-label.");
  std::map<std::string, size_t> sizes = count_tracks(dataset);
  Row tags = dataset.classes();
  if (tags.size() <= count) return;
  log_info("keeping the {} commonest of {} tags", count, tags.size());
  std::ranges::stable_sort(tags, std::greater(),
                           [&](const std::string& tag) { return sizes[tag]; });
  const std::set<std::string> rare(tags.begin() + static_cast<int64_t>(count), tags.end());
  for (auto* list : {&dataset.tracks, &dataset.skipped}) {
    for (Track& track : *list) {
      Row own = dataset.listed_genres.at(track.label);
      std::erase_if(own, [&](const std::string& tag) { return rare.contains(tag); });
      track.label = label_of_tags(own);
    }
  }
  dataset.listed_genres.clear();
  dataset.allow_several_genres();
}

std::vector<size_t> annotate(Dataset& dataset, const DataSettings& data) {
  assign_groups(dataset, data.groups);
  if (data.multi_label && dataset.task() != Task::tagging) dataset.allow_several_genres();
  if (data.top_tags > 0) keep_commonest_tags(dataset, data.top_tags);
  return drop_rare_genres(dataset, data.min_tracks);
}

Dataset load_audio(const DataSettings& data) {
  if (data.labels != "tags" && !data.labels.empty() && data.labels != "folders")
    throw InputError("for audio, --labels must be folders or tags, not \"{}\".", data.labels);
  Dataset dataset = load_dataset(data);
  if (!data.test.empty())
    add_test_data(dataset,
                  load_dataset({data.test, fs::is_directory(data.test) ? data.labels : ""}),
                  data.test);
  if (!data.genre_map.empty())
    map_genres(dataset, data.genre_map, std::max(data.task(), dataset.task()));
  annotate(dataset, data);
  const std::vector<std::string> genres = dataset.classes();
  log_info("{}: {} in {} ({})", data.test.empty() ? data.path : data.path + " and " + data.test,
           count_of(dataset.tracks.size(), "track"),
           count_of(genres.size(), dataset.task() == Task::tagging ? "tag" : "genre"),
           list_some(genres, 10));
  return dataset;
}

std::vector<fs::path> files_of(const DataSettings& data) {
  std::vector<fs::path> files;
  for (const fs::path name : {data.path, data.labels, data.test, data.groups, data.genre_map}) {
    if (!name.empty()) files.push_back(fs::is_directory(name) ? name / own_manifest_name : name);
  }
  return files;
}

bool has_test_data(const Dataset& dataset) {
  return std::ranges::count(dataset.tracks, test_data, &Track::partition) +
             std::ranges::count(dataset.skipped, test_data, &Track::partition) >
         0;
}

}  // namespace mgc
