#include "mgc/data/split.h"

#include <algorithm>
#include <set>

#include "data/stratify.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/registry.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

// Deals the tracks that `include` accepts, skipped ones among them, and returns the parts of those
// that are not skipped, in order.
std::vector<size_t> deal(const Dataset& dataset, const std::function<bool(const Track&)>& include,
                         const std::vector<double>& shares, uint64_t seed) {
  std::vector<Track> all = dataset.all_tracks();
  std::erase_if(all, std::not_fn(include));
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.id < b.id; });
  Random random(seed, "split");
  const std::vector<size_t> parts = stratify(all, shares, random);
  std::vector<size_t> kept;
  for (size_t index = 0; index < all.size(); ++index) {
    if (all[index].fault.empty()) kept.push_back(parts[index]);
  }
  return kept;
}

Fold make_fold(const std::vector<Role>& roles) {
  Fold fold;
  for (size_t index = 0; index < roles.size(); ++index) {
    const Role role = roles[index];
    (role == Role::train  ? fold.train
     : role == Role::test ? fold.test
                          : fold.validation)
        .push_back(index);
  }
  return fold;
}

// Train, validation and test take the thirds 1-2-3, 2-3-1 and 3-1-2.
Split rotate(const std::vector<size_t>& thirds) {
  Split split;
  std::vector<Role> roles(thirds.size());
  for (size_t turn = 0; turn < 3; ++turn) {
    std::ranges::transform(thirds, roles.begin(),
                           [&](size_t third) { return static_cast<Role>((third + 3 - turn) % 3); });
    split.push_back(make_fold(roles));
  }
  return split;
}

// One fold, by the tracks' `partition`. If none is for validation, 15% of the training tracks are.
Split by_partition(const Dataset& dataset, uint64_t seed) {
  std::vector<Role> roles;
  for (const Track& track : dataset.tracks) {
    const std::optional<Role> role = parse_role(track.partition);
    if (!role) {
      throw InputError(
          "--split official needs FMA, ISMIR 2004, folders named train and test, or a manifest "
          "whose split column says train, validation or test; {} has \"{}\".",
          track.id, track.partition);
    }
    roles.push_back(*role);
  }
  if (std::ranges::count(roles, Role::validation) == 0) {
    const auto trains = [](const Track& track) {
      return parse_role(track.partition) == Role::train;
    };
    const std::vector<size_t> parts = deal(dataset, trains, {0.85, 0.15}, seed);
    auto part = parts.begin();
    for (Role& role : roles) {
      if (role == Role::train && *part++ == 1) role = Role::validation;
    }
  }
  return {make_fold(roles)};
}

struct ListedFold {
  std::string track;
  std::string fold;
  std::string where;
};

// The dataset with each track's `partition` set to the fold that `rows` give it.
Dataset with_listed_folds(const Dataset& dataset, const std::vector<ListedFold>& rows,
                          const std::string& source) {
  std::vector<Track> all = dataset.all_tracks();
  for (Track& track : all) track.partition.clear();
  const TrackFinder finder(all);
  std::vector<std::string> absent;
  for (const ListedFold& row : rows) {
    const std::vector<size_t> found = finder.find(row.track, row.where);
    if (found.empty()) absent.push_back(row.track);
    for (const size_t index : found) {
      if (!all[index].partition.empty() && all[index].partition != row.fold) {
        throw InputError("{} puts {} in a second fold.", row.where, all[index].id);
      }
      all[index].partition = row.fold;
    }
  }
  std::vector<std::string> unlisted;
  for (const Track& track : all) {
    if (track.partition.empty() && track.fault.empty()) unlisted.push_back(track.id);
  }
  if (!unlisted.empty()) {
    throw InputError("{} gives no fold to {}: {}. Remove them, or use --split 3fold.", source,
                     count_of(unlisted.size(), "track"), list_some(unlisted));
  }
  if (!absent.empty()) {
    log_warning("the dataset lacks {} of {}: {}", count_of(absent.size(), "track"), source,
                list_some(absent));
  }
  const auto first_skipped = all.begin() + std::ssize(dataset.tracks);
  return {{all.begin(), first_skipped}, {first_skipped, all.end()}};
}

Split listed_split(const Dataset& dataset, const std::vector<ListedFold>& rows,
                   const std::string& source, uint64_t seed) {
  std::set<std::string> names;
  for (const ListedFold& row : rows) names.insert(row.fold);
  // Rotating folds named train, valid and test would train on the test tracks.
  const auto roles =
      std::ranges::count_if(names, [](auto& name) { return parse_role(name).has_value(); });
  if (roles > 0 ? roles != std::ssize(names) : names.size() != 3) {
    throw InputError(
        "{} names {} ({}); a split file needs three, or else train, test and optionally "
        "validation.",
        source, count_of(names.size(), "fold"), list_some({names.begin(), names.end()}));
  }
  const Dataset listed = with_listed_folds(dataset, rows, source);
  if (roles > 0) return by_partition(listed, seed);
  std::vector<size_t> thirds;
  thirds.reserve(listed.tracks.size());
  for (const Track& track : listed.tracks) {
    thirds.push_back(
        static_cast<size_t>(std::distance(names.begin(), names.find(track.partition))));
  }
  return rotate(thirds);
}

Split stratified_thirds(const Dataset& dataset, uint64_t seed) {
  return rotate(deal(
      dataset, [](const Track&) { return true; }, {1, 1, 1}, seed));
}

Split paper_split(const Dataset& dataset, uint64_t seed) {
  static const std::initializer_list<std::pair<const char*, const char*>> published{
#include "paper_folds.inc"  // configs/paper_folds.csv
  };
  const std::string source = "the paper's split of GTZAN";
  std::vector<ListedFold> rows;
  rows.reserve(published.size());
  for (const auto& [track, fold] : published) rows.push_back({track, fold, source});
  return listed_split(dataset, rows, source, seed);
}

Split file_split(const Dataset& dataset, const fs::path& path, uint64_t seed) {
  CsvReader csv(path, {"track", "fold"});
  std::vector<ListedFold> rows;
  while (csv.next())
    rows.push_back({csv.filled_cell("track"), lower(csv.filled_cell("fold")), csv.where()});
  return listed_split(dataset, rows, path.string(), seed);
}

const std::map<std::string, Split (*)(const Dataset&, uint64_t)> named_splits{
    {"3fold", stratified_thirds}, {"official", by_partition}, {"paper", paper_split}};

void require_trainable(const Dataset& dataset, const Split& split, const std::string& name) {
  const std::vector<std::string> classes = dataset.classes();
  if (classes.size() < 2) {
    throw InputError("all tracks have the genre {}, and training needs at least two genres.",
                     classes.front());
  }
  for (const Fold& fold : split) {
    std::set<std::string> untrained(classes.begin(), classes.end());
    for (const size_t index : fold.train) untrained.erase(dataset.tracks[index].label);
    if (!untrained.empty()) {
      const std::string& genre = *untrained.begin();
      const auto count = std::count_if(dataset.tracks.begin(), dataset.tracks.end(),
                                       [&](const Track& track) { return track.label == genre; });
      throw InputError(
          "the genre {} has too few tracks for the split {}: with its {}, a fold has none to train "
          "on.{} "
          "Add tracks, or remove the genre.",
          genre, name, count_of(static_cast<size_t>(count), "track"),
          name == "3fold" ? " It needs 3 that share no recording or group." : "");
    }
    if (fold.validation.empty() || fold.test.empty()) {
      throw InputError("the split {} leaves no {} tracks.", name,
                       fold.test.empty() ? "test" : "validation");
    }
  }
}

}  // namespace

void require_split_name(const std::string& name) {
  if (named_splits.contains(name) || fs::is_regular_file(name)) return;
  throw InputError(
      "the split {} is unknown. Use {}, or a CSV file with the columns track and fold.", name,
      list_names(named_splits));
}

Split make_split(const Dataset& dataset, const std::string& name, uint64_t seed) {
  require_split_name(name);
  const auto named = named_splits.find(name);
  Split split =
      named != named_splits.end() ? named->second(dataset, seed) : file_split(dataset, name, seed);
  require_trainable(dataset, split, name);
  return split;
}

}  // namespace mgc
