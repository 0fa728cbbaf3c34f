#pragma once
// CSV files with a row for each track: manifests, and the labels of embeddings.

#include "mgc/data/dataset.h"
#include "mgc/io/csv.h"

namespace mgc {

/// The column of a track's file; and that of any name of a track, which may be its file.
const Heading& path_heading();
const Heading& track_heading();
const Heading& label_heading();

/// The labels are in one column, or else each tag has a column of 0 and 1.
class TrackListReader {
 public:
  /// `name` is the column that says which track a row is about.
  TrackListReader(const fs::path& path, Heading name);

  /// The label, group, artists and split of the next row that has a label. At the end it warns of
  /// those that had none.
  std::optional<Track> next();
  [[nodiscard]] const std::string& name() const { return csv_.filled_cell(name_); }
  /// Of the tracks that were read. It is one of tags if a matrix gave some track none, or several.
  [[nodiscard]] Dataset dataset_of(std::vector<Track> tracks) const;
  [[nodiscard]] const CsvReader& csv() const { return csv_; }

 private:
  std::string read_label();

  Heading name_;
  std::map<size_t, std::string> tags_;  // by column
  CsvReader csv_;
  std::vector<std::pair<size_t, Evidence>> bonds_;  // by column
  std::vector<std::string> unlabelled_;             // lines
  bool has_labels_ = false;
  bool has_tags_ = false;
};

/// A manifest of the tracks, whose sources must be relative to its folder.
std::string manifest_of(const std::vector<Track>& tracks, bool with_faults = false);

}  // namespace mgc
