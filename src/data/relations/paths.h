#pragma once

#include <set>
#include <unordered_set>

#include "mgc/data/dataset.h"

namespace mgc {

/// What the names and folders of a dataset's tracks show of their songs and albums.
class TrackPaths {
 public:
  /// Positions of tracks, each with something that it shares with others.
  using Shared = std::vector<std::pair<size_t, std::string>>;

  explicit TrackPaths(const Dataset& dataset);

  /// The tracks that clips and altered copies are named after.
  [[nodiscard]] Shared songs() const;
  /// The folders that hold an album, or all albums of an artist.
  [[nodiscard]] Shared albums() const;

 private:
  struct Path {
    size_t track = 0;
    /// Without those that only sort files by their format or alteration.
    std::vector<std::string> folders;
    std::string stem;

    /// The first `depth` of them, less those of a split, each with a slash.
    [[nodiscard]] std::string folder(size_t depth) const;
    [[nodiscard]] std::string beside(std::string_view name) const {
      return folder(folders.size()).append(name);
    }
  };
  using Origins = std::vector<std::vector<std::string>>;

  void add(size_t track, std::string name);
  [[nodiscard]] bool names_a_genre(std::string_view name) const;
  [[nodiscard]] Origins origins() const;
  [[nodiscard]] std::unordered_set<std::string> find_songs(const Origins& origins) const;
  [[nodiscard]] std::vector<std::vector<std::string>> album_folders() const;

  const std::vector<Track>& tracks_;
  /// As `bare_key` gives them.
  std::set<std::string> genres_;
  Task task_;
  size_t average_genre_ = 0;
  std::map<std::string_view, size_t> label_sizes_;
  /// First each track's id, then their further names.
  std::vector<Path> paths_;
};

}  // namespace mgc
