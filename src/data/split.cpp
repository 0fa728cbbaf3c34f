#include "mgc/data/split.h"

#include <algorithm>
#include <set>

#include "data/relations/artists.h"
#include "data/schemes.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/annotations.h"

namespace mgc {
namespace {

void hold_out_validation(const Population& all, Turn& turn, uint64_t seed) {
  std::vector<size_t> training;
  for (size_t index = 0; index < turn.roles.size(); ++index) {
    if (turn.roles[index] == Role::train) training.push_back(index);
  }
  Random random(seed, "split");
  const std::vector<size_t> parts = stratify(all, training, {0.85, 0.15}, random);
  for (size_t index = 0; index < parts.size(); ++index) {
    if (parts[index] == 1) turn.roles[training[index]] = Role::validation;
  }
}

// Leaves out the skipped tracks.
Fold make_fold(const Dataset& all, const Turn& turn) {
  Fold fold{.repeat = turn.repeat};
  size_t position = 0;
  for (size_t index = 0; index < turn.roles.size(); ++index) {
    if (!all.tracks[index].fault.empty()) continue;
    if (const std::optional<Role> role = turn.roles[index])
      (role == Role::train  ? fold.train
       : role == Role::test ? fold.test
                            : fold.validation)
          .push_back(position);
    ++position;
  }
  return fold;
}

// In Artist/Album/Title.mp3 the first folder is no genre.
void require_genres_are_no_artists(const Dataset& dataset) {
  size_t alike = 0;
  for (const Track& track : dataset.tracks) {
    const std::string folder = name_key(track.label);
    const bool is_in_it = name_key(track.id).starts_with(folder + "/");
    if (is_in_it && std::ranges::contains(split_artists(track.artists()), folder)) ++alike;
  }
  if (dataset.is_ungrouped || 2 * alike <= dataset.tracks.size()) return;
  throw InputError(
      "the folders, such as {}, look like artists and not like genres. Give --labels tags to take "
      "the genres from the files' tags, or --groups none to tell the artists apart.",
      dataset.tracks.front().label);
}

void require_something_to_learn(const Dataset& dataset) {
  const Track& first = dataset.tracks.front();
  if (dataset.classes().size() < 2) {
    throw InputError("all tracks have the genre {}, and training needs at least two genres.",
                     first.label);
  }
  if (!first.file_hash.empty() &&
      std::ranges::count(dataset.tracks, first.file_hash, &Track::file_hash) ==
          std::ssize(dataset.tracks))
    throw InputError("the features of all tracks are equal, so there is nothing to learn from.");
}

// How many tracks of a genre there are, or of all genres, and into how many parts they can be
// dealt.
std::string describe_supply(const Population& all, const std::string& genre) {
  size_t tracks = 0;
  std::set<size_t> families;
  std::set<size_t> recordings;
  for (size_t index = 0; index < all.dataset.tracks.size(); ++index) {
    const Track& track = all.dataset.tracks[index];
    if (!track.fault.empty() ||
        (!genre.empty() && !std::ranges::contains(all.dataset.genres_of(track), genre)))
      continue;
    ++tracks;
    families.insert(all.relations.families()[index]);
    recordings.insert(all.relations.recordings()[index]);
  }
  std::string text = count_of(tracks, "track");
  if (families.size() < tracks) text += " in " + count_of(families.size(), "group");
  if (families.size() < recordings.size())
    text += " (by song, album, artist or group, which --groups none ignores)";
  return text;
}

void require_trainable(const Dataset& dataset, const Population& all, const Split& split,
                       const std::string& name, bool needs_validation) {
  const std::vector<std::string> classes = dataset.classes();
  for (const Fold& fold : split) {
    // Tagging datasets have rare tags, which a fold then simply does not learn.
    std::set<std::string> untrained;
    if (dataset.task() == Task::single_label) untrained.insert_range(classes);
    for (const size_t index : fold.train) {
      for (const std::string& genre : dataset.genres_of(dataset.tracks[index]))
        untrained.erase(genre);
    }
    if (!untrained.empty()) {
      const std::string& genre = *untrained.begin();
      throw InputError(
          "the genre {} has too few tracks for the split {}: with its {}, a fold has none to train "
          "on. It needs {} that share no recording, song, album, artist or group. Add tracks, or "
          "leave rare genres out with --min-tracks.{}",
          genre, name, describe_supply(all, genre), name == "3fold" ? "3" : "several",
          split_genres(genre).size() > 1 ? " If it lists several, give --multi-label." : "");
    }
    if (fold.train.empty() || fold.test.empty() || (needs_validation && fold.validation.empty())) {
      throw InputError("the split {} leaves no {} tracks: there are only {}.", name,
                       fold.train.empty()  ? "training"
                       : fold.test.empty() ? "test"
                                           : "validation",
                       describe_supply(all, ""));
    }
  }
}

}  // namespace

void limit_training(Split& split, const Dataset& dataset, int size, uint64_t seed) {
  const std::vector<std::vector<int>> genres = dataset.class_indices();
  Random random(seed, "train size");
  for (Fold& fold : split) {
    random.shuffle(fold.train);
    std::map<int, int> seen;
    std::erase_if(fold.train, [&](size_t track) {
      bool is_wanted = false;
      for (const int genre : genres[track]) is_wanted = ++seen[genre] <= size || is_wanted;
      return !is_wanted;
    });
    std::ranges::sort(fold.train);
    fold.validation_is_held_out = false;  // so that no head takes those back
  }
}

void require_split_name(const std::string& name) {
  parse_scheme(name);
}

bool is_drawn(const std::string& name) {
  return name == "3fold" || lower(name).starts_with("kfold:") ||
         lower(name).starts_with("holdout:");
}

std::string hash_split_files(const std::string& name) {
  if (named_scheme(name)) return "";
  if (fs::is_regular_file(name)) return hash_file(name);
  std::string hashes;
  for (const auto& [role, file] : find_lists(name)) hashes += hash_file(file);
  return hashes;
}

Split make_split(const Dataset& dataset, const std::string& name, uint64_t seed,
                 bool needs_validation) {
  if (has_test_data(dataset) != (name == across_datasets))
    throw InputError(
        "--test is a split of its own, which is called {0}. Give --test without --split, or "
        "another split than {0} without --test.",
        across_datasets);
  require_something_to_learn(dataset);
  require_genres_are_no_artists(dataset);
  Dataset merged;
  if (!dataset.skipped.empty()) {
    merged = {dataset.all_tracks(), {}, dataset.listed_genres, dataset.is_ungrouped};
    std::ranges::sort(merged.tracks, {}, &Track::id);
  }
  const Population all(dataset.skipped.empty() ? dataset : merged);
  std::vector<Turn> turns = parse_scheme(name)(all, seed);
  Split split(turns.size());
  parallel_for(std::ssize(turns), [&](int64_t index) {
    split[index] = make_fold(all.dataset, turns[index]);
    if (!needs_validation || !split[index].validation.empty()) return;
    hold_out_validation(all, turns[index], seed);
    split[index] = make_fold(all.dataset, turns[index]);
    split[index].validation_is_held_out = true;
  });
  for (size_t index = 1; index < split.size(); ++index) {
    if (split[index].repeat == split[index - 1].repeat)
      split[index].number = split[index - 1].number + 1;
  }
  require_trainable(dataset, all, split, name, needs_validation);
  return split;
}

}  // namespace mgc
