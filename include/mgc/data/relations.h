#pragma once

#include "mgc/data/split.h"

namespace mgc {

/// How many of a fold's test tracks have a relative among those that the split gave for training.
struct Leak {
  /// A repetition, a clip or an altered copy.
  size_t by_recording = 0;
  /// An artist, an album or a group. Nothing if the dataset shows none.
  std::optional<size_t> by_group;
};

/// Which tracks of a dataset belong together, and on what evidence. It serves audio, tables and
/// embeddings alike; docs/trust.md has the rules.
class Relations {
 public:
  /// The sets of several tracks that one kind of evidence keeps together.
  struct Count {
    size_t sets = 0;
    size_t tracks = 0;
  };

  explicit Relations(const Dataset& dataset);

  /// For each track, the position of the first that a drawn split keeps in its fold.
  [[nodiscard]] const std::vector<size_t>& families() const { return families_; }
  /// The same for repeated recordings alone.
  [[nodiscard]] const std::vector<size_t>& recordings() const { return recordings_; }
  /// Only the kinds that keep any.
  [[nodiscard]] const std::map<Evidence, Count>& kept() const { return kept_; }
  /// How many tracks have neither an artist nor a group.
  [[nodiscard]] size_t anonymous() const { return anonymous_; }

  [[nodiscard]] std::vector<Leak> count_leaks(const Split& split) const;

  /// One thing that a track shares with others.
  struct Link {
    /// A hash of that thing.
    size_t key = 0;
    size_t track = 0;
    Evidence evidence = Evidence::recording;
    /// A guest's credit or a compilation. Such links can chain a whole collection together.
    bool is_weak = false;
  };

 private:
  /// Those of artists, albums and groups.
  std::vector<Link> links_;
  std::vector<size_t> recordings_;
  std::vector<size_t> songs_;
  std::vector<size_t> families_;
  std::map<Evidence, Count> kept_;
  size_t anonymous_ = 0;
};

/// As results and stores spell it.
std::string_view name_of(Evidence evidence);
/// An InputError if there is none of that name.
Evidence evidence_named(std::string_view name);

}  // namespace mgc
