#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mgc/audio/facts.h"
#include "mgc/settings/experiment.h"

namespace mgc {

enum class Role { train, validation, test };

/// From a name such as "training", "val" or "Test".
std::optional<Role> parse_role(const std::string& name);

/// Why tracks belong together.
enum class Evidence {
  /// The same samples or a repetition of them, or a table's rows of one track.
  recording,
  /// Clips and altered copies that are named after one track.
  name,
  album,
  artist_tag,
  artist_column,
  /// By the name of a track of GTZAN.
  gtzan_artist,
  /// As a manifest, a table or --groups gives it.
  group
};

/// Something that a track shares with those that belong with it.
struct Bond {
  Evidence evidence;
  /// For Evidence::name, a further name of the track.
  std::string text;
};

/// The label of a track that is known to have none of the tags. An empty one is missing.
inline const std::string no_tags = "[]";

/// "rock;pop", or `no_tags`.
std::string label_of_tags(const std::vector<std::string>& tags);

struct Track {
  /// Its relative path without the extension, which stays only where two would clash.
  std::string id;
  fs::path source;
  std::string label;
  /// As the user or the dataset gives it.
  std::string group;
  /// Its side in the dataset's own split, if there is one: train, validation or test.
  std::string partition;

  // Filled in by screen_tracks.
  std::string file_hash;
  AudioFacts audio;
  /// Why it was left out, or empty.
  std::string fault;

  /// Its artists, and what else its tags or columns say. See Relations for the rest.
  std::vector<Bond> bonds;
  /// Whether --groups gave it its group, which then stands for its artist and album.
  bool is_regrouped = false;

  /// Those of its bonds, with semicolons between them.
  [[nodiscard]] std::string artists() const;
};

struct Dataset {
  /// In order of id.
  std::vector<Track> tracks;
  /// Bad files. They keep their place when folds are drawn, so that no other track's fold moves.
  std::vector<Track> skipped;
  /// If tracks may have several genres: those that each label lists, sorted.
  std::map<std::string, std::vector<std::string>> listed_genres;
  /// `--groups none`: only repeated recordings are kept in one fold.
  bool is_ungrouped = false;

  /// Reads every label as a list of genres from now on.
  void allow_several_genres();
  [[nodiscard]] Task task() const {
    return listed_genres.empty() ? Task::single_label : Task::tagging;
  }
  [[nodiscard]] std::span<const std::string> genres_of(const Track& track) const;

  /// `tracks`, then `skipped`.
  [[nodiscard]] std::vector<Track> all_tracks() const;
  /// The genres of `tracks`, sorted.
  [[nodiscard]] std::vector<std::string> classes() const;
  /// The positions in `classes()` of each track's genres.
  [[nodiscard]] std::vector<std::vector<int>> class_indices() const;
};

/// Lists a folder of audio, a CSV manifest, or a dataset in its published layout, without decoding
/// anything.
Dataset load_dataset(const DataSettings& settings);

/// Adds the artists in the files' tags to the tracks that have none.
void read_artist_tags(std::vector<Track>& tracks);

/// The name under which `resample` leaves a manifest, when folders alone would lose something.
inline constexpr std::string_view own_manifest_name = "mgc-manifest.csv";

}  // namespace mgc
