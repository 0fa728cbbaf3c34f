#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mgc/data/dataset.h"
#include "mgc/io/csv.h"
#include "mgc/io/folders.h"

namespace mgc {

/// Gives each track an id: its source relative to `root`, or to the nearest folder above `root`
/// that holds them all. So an id never has a `..` in it.
void assign_ids(std::vector<Track>& tracks, const fs::path& root);

/// Gives values of one `name_key` their commonest spelling.
void unify_spelling(std::vector<Track>& tracks, std::string Track::* field, const fs::path& source);

/// Orders the tracks, sets those with a fault aside, drops repeated rows, and gives labels and
/// groups of one `name_key` one spelling. `source` names the listing in errors.
Dataset make_dataset(std::vector<Track> tracks, const fs::path& source);

/// An id less the audio extension that it kept: the name that `a.wav` and `a.mp3` share.
std::string shared_name(const std::string& id);

/// Finds tracks by the names that split and label files give them: an id, a path with any
/// extension, or a file stem that only one folder has. Names that differ only in Unicode form or
/// letter case match, unless several tracks would.
class TrackFinder {
 public:
  explicit TrackFinder(const std::vector<Track>& tracks);

  /// The positions of the tracks, usually one, that `name` stands for.
  /// `where` names the place of `name` in the error about an ambiguous one.
  [[nodiscard]] std::vector<size_t> find(std::string name, const std::string& where) const;

 private:
  using Index = std::map<std::string, std::vector<size_t>>;

  void add(const std::string& name, size_t track);

  std::set<std::string> folders_;
  Index by_name_;
  std::map<std::string, Index> by_key_;
  /// By stem and folder; the empty folder stands for any.
  std::map<std::pair<std::string, std::string>, Index> by_stem_;
};

}  // namespace mgc
