#include "mgc/data/split.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/stratify.h"
#include "mgc/core/error.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

enum Role : size_t { train, validation, test };

// Deals the tracks that `include` accepts, skipped ones among them, and returns the parts of those
// that are not skipped, in order.
std::vector<size_t> deal(const Dataset& dataset, const std::function<bool(const Track&)>& include,
                         const std::vector<double>& shares, uint64_t seed) {
  std::vector<Track> all;
  for (const auto* tracks : {&dataset.tracks, &dataset.skipped}) {
    std::copy_if(tracks->begin(), tracks->end(), std::back_inserter(all), include);
  }
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.id < b.id; });
  Random random(seed, "split");
  const std::vector<size_t> parts = stratify(all, shares, random);
  std::vector<size_t> kept;
  for (size_t index = 0; index < all.size(); ++index) {
    if (all[index].fault.empty()) kept.push_back(parts[index]);
  }
  return kept;
}

Fold make_fold(const std::vector<size_t>& parts, size_t training_part) {
  Fold fold;
  for (size_t index = 0; index < parts.size(); ++index) {
    const size_t role = (parts[index] + 3 - training_part) % 3;
    (role == train        ? fold.train
     : role == validation ? fold.validation
                          : fold.test)
        .push_back(index);
  }
  return fold;
}

// Train, validation and test take the thirds 1-2-3, 2-3-1 and 3-1-2.
Split rotate(const std::vector<size_t>& thirds) {
  return {make_fold(thirds, 0), make_fold(thirds, 1), make_fold(thirds, 2)};
}

struct ListedFold {
  std::string track;
  std::string fold;
  std::string where;
};

std::vector<size_t> listed_thirds(const Dataset& dataset, const std::vector<ListedFold>& rows,
                                  const std::string& source) {
  std::set<std::string> names;
  for (const ListedFold& row : rows) names.insert(row.fold);
  if (names.size() != 3) {
    throw InputError("{} names {} ({}); a split file needs three.", source,
                     count_of(names.size(), "fold"), list_some({names.begin(), names.end()}));
  }
  constexpr size_t unset = 3;
  std::vector<size_t> thirds(dataset.tracks.size(), unset);
  const TrackFinder finder(dataset.tracks);
  for (const ListedFold& row : rows) {
    const auto third = static_cast<size_t>(std::distance(names.begin(), names.find(row.fold)));
    for (const size_t index : finder.find(row.track, row.where)) {
      if (thirds[index] != unset && thirds[index] != third) {
        throw InputError("{} puts {} in a second fold.", row.where, dataset.tracks[index].id);
      }
      thirds[index] = third;
    }
  }
  std::vector<std::string> missing;
  for (size_t index = 0; index < thirds.size(); ++index) {
    if (thirds[index] == unset) missing.push_back(dataset.tracks[index].id);
  }
  if (!missing.empty()) {
    throw InputError("{} gives no fold to {}: {}. Remove them, or use --split 3fold.", source,
                     count_of(missing.size(), "track"), list_some(missing));
  }
  return thirds;
}

Split paper_split(const Dataset& dataset) {
  const std::string source = "the paper's split of GTZAN";
  std::vector<ListedFold> rows;
  static const std::initializer_list<std::pair<const char*, const char*>> published{
#include "paper_folds.inc"  // configs/paper_folds.csv
  };
  rows.reserve(published.size());
  for (const auto& [track, fold] : published) rows.push_back({track, fold, source});
  return rotate(listed_thirds(dataset, rows, source));
}

Split file_split(const Dataset& dataset, const fs::path& path) {
  CsvReader csv(path, {"track", "fold"});
  std::vector<ListedFold> rows;
  while (csv.next())
    rows.push_back({csv.filled_cell("track"), lower(csv.filled_cell("fold")), csv.where()});
  return rotate(listed_thirds(dataset, rows, path.string()));
}

std::optional<Role> role_of(const Track& track) {
  static const std::map<std::string, Role> roles{
      {"train", train},    {"training", train},        {"val", validation}, {"valid", validation},
      {"dev", validation}, {"validation", validation}, {"test", test},      {"testing", test}};
  const auto found = roles.find(track.partition);
  return found == roles.end() ? std::nullopt : std::optional(found->second);
}

Split official_split(const Dataset& dataset, uint64_t seed) {
  std::vector<size_t> roles;
  for (const Track& track : dataset.tracks) {
    const std::optional<Role> role = role_of(track);
    if (!role) {
      throw InputError(
          "--split official needs FMA, ISMIR 2004, or a manifest whose split column says "
          "train, validation or test; {} has \"{}\".",
          track.id, track.partition);
    }
    roles.push_back(*role);
  }
  if (std::find(roles.begin(), roles.end(), validation) == roles.end()) {
    const std::vector<size_t> held_out = deal(
        dataset, [](const Track& track) { return role_of(track) == train; }, {0.85, 0.15}, seed);
    auto next = held_out.begin();
    for (size_t& role : roles) {
      if (role == train) role = *next++;
    }
  }
  return {make_fold(roles, 0)};
}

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
          "the genre {} has too few tracks for the split {}: with its {}, a fold has none "
          "to train on. Three folds need at least 3 that share no recording or group. Add "
          "tracks, or remove the genre.",
          genre, name, count_of(static_cast<size_t>(count), "track"));
    }
    if (fold.validation.empty() || fold.test.empty()) {
      throw InputError("the split {} leaves no {} tracks.", name,
                       fold.test.empty() ? "test" : "validation");
    }
  }
}

}  // namespace

Split make_split(const Dataset& dataset, const std::string& name, uint64_t seed) {
  Split split;
  if (name == "3fold") {
    split = rotate(deal(
        dataset, [](const Track&) { return true; }, {1, 1, 1}, seed));
  } else if (name == "paper") {
    split = paper_split(dataset);
  } else if (name == "official") {
    split = official_split(dataset, seed);
  } else if (fs::is_regular_file(name)) {
    split = file_split(dataset, name);
  } else {
    throw InputError(
        "the split {} is unknown. Use 3fold, paper, official, or a CSV file with the "
        "columns track and fold.",
        name);
  }
  require_trainable(dataset, split, name);
  return split;
}

}  // namespace mgc
