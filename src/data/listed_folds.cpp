// Splits that name each track's fold.

#include <algorithm>
#include <set>

#include "data/schemes.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/gtzan.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

struct ListedFold {
  std::string track;
  std::string fold;
  std::string where;
};

// The name of each track's fold, or nothing. With `all_needed` that is only for a skipped track.
std::vector<std::string> match_tracks(const Dataset& all, const std::vector<ListedFold>& rows,
                                      const std::string& source, bool all_needed = true) {
  std::vector<std::string> folds(all.tracks.size());
  const TrackFinder finder(all.tracks);
  std::vector<std::string> absent;
  for (const ListedFold& row : rows) {
    const std::vector<size_t> found = finder.find(row.track, row.where);
    if (found.empty()) absent.push_back(row.track);
    for (const size_t index : found) {
      if (!folds[index].empty() && folds[index] != row.fold)
        throw InputError("{} puts {} in a second fold.", row.where, all.tracks[index].id);
      folds[index] = row.fold;
    }
  }
  std::vector<std::string> unlisted;
  for (size_t index = 0; index < folds.size(); ++index) {
    if (folds[index].empty() && all.tracks[index].fault.empty())
      unlisted.push_back(all.tracks[index].id);
  }
  if (!unlisted.empty() && all_needed) {
    throw InputError("{} gives no fold to {}: {}. Remove them, or use --split 3fold.", source,
                     count_of(unlisted.size(), "track"), list_some(unlisted));
  }
  if (!unlisted.empty())
    log_info("left out {} that {} does not name: {}", count_of(unlisted.size(), "track"), source,
             list_some(unlisted));
  if (!absent.empty()) {
    log_warning("the dataset lacks {} of {}: {}", count_of(absent.size(), "track"), source,
                list_some(absent));
  }
  return folds;
}

std::vector<Turn> turns_of(const Dataset& all, const std::vector<ListedFold>& rows,
                           const std::string& source) {
  std::set<std::string> distinct;
  for (const ListedFold& row : rows) distinct.insert(row.fold);
  std::vector<std::string> names(distinct.begin(), distinct.end());
  // Rotating folds named train, valid and test would train on the test tracks.
  const auto roles =
      std::ranges::count_if(names, [](auto& name) { return parse_role(name).has_value(); });
  if (roles > 0 ? roles != std::ssize(names) : names.size() < 2 || names.size() > fold_limit) {
    throw InputError(
        "{} names {} ({}); a split file needs from 2 to {}, or else train, test and optionally "
        "validation.",
        source, count_of(names.size(), "fold"), list_some(names), fold_limit);
  }
  const auto is_numbered = [](const ListedFold& row) {
    return parse_decimal(row.fold).has_value();
  };
  if (const auto stray = std::ranges::find_if_not(rows, is_numbered);
      stray != rows.end() && 4 * std::ranges::count_if(rows, is_numbered) > 3 * std::ssize(rows))
    throw InputError("{}: the fold \"{}\" is not a number, as the others are.", stray->where,
                     stray->fold);
  if (names.size() > 3) std::ranges::stable_sort(names, {}, &std::string::size);  // 9 before 10
  Turn by_role;
  Parts parts;
  for (const std::string& fold : match_tracks(all, rows, source)) {
    distinct.erase(fold);
    by_role.roles.push_back(parse_role(fold));
    parts.push_back(fold.empty()
                        ? std::nullopt
                        : std::optional<size_t>(std::ranges::find(names, fold) - names.begin()));
  }
  if (roles > 0) return {by_role};
  if (!distinct.empty()) {
    throw InputError("{}: the fold {} has none of the dataset's tracks.",
                     std::ranges::find(rows, *distinct.begin(), &ListedFold::fold)->where,
                     *distinct.begin());
  }
  return names.size() == 3 ? rotate_thirds(parts) : test_each_part(parts, names.size());
}

// A track that no row names is left out.
Turn turn_by_roles(const Dataset& all, const std::vector<ListedFold>& rows,
                   const std::string& source) {
  Turn turn;
  for (const std::string& fold : match_tracks(all, rows, source, /*all_needed=*/false))
    turn.roles.push_back(parse_role(fold));
  return turn;
}

using PublishedFolds = std::initializer_list<std::pair<const char*, const char*>>;

// A clip or a copy of one of GTZAN's tracks takes that track's fold.
std::vector<ListedFold> rows_for(const Dataset& all, PublishedFolds folds,
                                 const std::string& source) {
  std::multimap<std::string, std::string> ids;
  for (size_t index = 0; const std::string& name : gtzan_names(all.tracks)) {
    if (!name.empty()) ids.emplace(name, all.tracks[index].id);
    ++index;
  }
  if (ids.empty()) {
    throw InputError("{} gives no fold to {}, since none has a name like blues.00000.", source,
                     count_of(all.tracks.size(), "track"));
  }
  std::vector<ListedFold> rows;
  for (const auto& [name, fold] : folds) {
    if (!ids.contains(name)) rows.push_back({name, fold, source});
    for (auto [id, end] = ids.equal_range(name); id != end; ++id)
      rows.push_back({id->second, fold, source});
  }
  return rows;
}

}  // namespace

std::map<Role, fs::path> find_lists(const fs::path& folder) {
  std::map<Role, fs::path> lists;
  std::error_code no_folder;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder, no_folder), {})) {
    std::string words = file.stem().string();
    if (!fs::is_regular_file(file) || words.starts_with('.') || file.string().ends_with('~'))
      continue;
    std::ranges::replace_if(
        words, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ',');
    for (const std::string& word : split_list(words)) {
      const std::optional<Role> role = parse_role(word);
      if (role && !lists.emplace(*role, file).second)
        throw InputError("{} and {} are both lists for {}. Keep one.", lists[*role].string(),
                         file.string(), word);
    }
  }
  if (!lists.empty() && !(lists.contains(Role::train) && lists.contains(Role::test)))
    throw InputError("{} needs a list named like train.txt and one like test.txt.",
                     folder.string());
  return lists;
}

Turn turn_from_lists(const Dataset& all, const std::map<Role, fs::path>& lists) {
  const TrackFinder finder(all.tracks);
  std::vector<ListedFold> rows;
  for (const auto& [role, file] : lists) {
    for (auto& [name, where] : read_lines(file)) {
      // A label may follow the track, whose own name may hold a comma.
      const size_t end = name.find_first_of(",;\t");
      if (end != std::string::npos && finder.find(name, where).empty())
        name = std::string(trim(name.substr(0, end)));
      rows.push_back({name,
                      role == Role::train  ? "train"
                      : role == Role::test ? "test"
                                           : "validation",
                      where});
    }
  }
  return turn_by_roles(all, rows, lists.begin()->second.parent_path());
}

std::vector<Turn> paper_turns(const Population& all, uint64_t /*seed*/) {
  static const PublishedFolds folds{
#include "paper_folds.inc"  // configs/paper_folds.csv
  };
  const std::string source = "the paper's split of GTZAN";
  return turns_of(all.dataset, rows_for(all.dataset, folds, source), source);
}

std::vector<Turn> fault_filtered_turns(const Population& all, uint64_t /*seed*/) {
  static const PublishedFolds folds{
#include "gtzan_fault_filtered.inc"  // configs/gtzan_fault_filtered.csv
  };
  const std::string source = "the fault-filtered split of GTZAN";
  return {turn_by_roles(all.dataset, rows_for(all.dataset, folds, source), source)};
}

std::vector<Turn> listed_turns(const Dataset& all, const fs::path& path) {
  const Heading fold(Row{"fold", "split"});
  CsvReader csv(path, {track_heading(), fold});
  std::vector<ListedFold> rows;
  while (csv.next()) {
    if (is_missing(csv.cell(fold))) throw InputError("{} has no fold.", csv.where());
    // pandas and spreadsheets turn 2 into 2.0.
    const std::optional<double> number = parse_decimal(csv.cell(fold));
    rows.push_back({csv.filled_cell(track_heading()),
                    number ? fmt::format("{}", *number) : name_key(csv.cell(fold)), csv.where()});
  }
  return turns_of(all, rows, path.string());
}

}  // namespace mgc
