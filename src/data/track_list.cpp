#include "mgc/data/track_list.h"

#include "data/column_names.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

Heading file_or_track(bool track_first) {
  Row names{"path",      "file",      "filename",   "file_name",  "file name", "filepath",
            "file_path", "file path", "audio_path", "audio_file", "audio",     "mp3_path"};
  names.insert(track_first ? names.begin() : names.end(), "track");
  names.insert(names.end(), {"track_id", "id"});
  return Heading(names);
}

std::optional<bool> parse_mark(const std::string& cell) {
  if (cell == "0" || cell == "1") return cell == "1";
  if (lower(cell) == "true" || parse_decimal(cell) == 1) return true;
  if (lower(cell) == "false" || parse_decimal(cell) == 0) return false;
  return std::nullopt;
}

// The columns that mostly hold marks, where there is no column of labels. A stray
// value in one is then an error, and does not silently drop its tag.
std::map<size_t, std::string> find_tag_columns(const fs::path& path, const Heading& name) {
  if (CsvReader::has_header(path, {name, label_heading()}) || !CsvReader::has_header(path, {name}))
    return {};
  CsvReader csv(path, {name});
  std::vector<size_t> marks(csv.header().size());
  size_t rows = 0;
  for (; csv.next(); ++rows) {
    for (size_t column = 0; column < marks.size(); ++column)
      marks[column] += parse_mark(csv.cell(column)) ? 1 : 0;
  }
  std::map<size_t, std::string> tags;
  for (size_t column = 0; column < marks.size(); ++column) {
    std::string tag = csv.header()[column];
    const Meaning meaning = meaning_of(tag);
    if (4 * marks[column] <= 3 * rows || meaning == Meaning::unnamed ||
        meaning == Meaning::position || meaning == Meaning::split ||
        column == csv.find_column("group") || column == csv.find_column(name))
      continue;
    std::ranges::replace_if(
        tag, [](char letter) { return std::string_view(",;|").contains(letter); }, '/');
    tags[column] = tag;
  }
  if (tags.size() < 2) tags.clear();
  return tags;
}

}  // namespace

const Heading& path_heading() {
  static const Heading heading = file_or_track(false);
  return heading;
}

const Heading& track_heading() {
  static const Heading heading = file_or_track(true);
  return heading;
}

const Heading& label_heading() {
  static const Heading heading(Row{"label", "genre", "track_genre"});
  return heading;
}

TrackListReader::TrackListReader(const fs::path& path, Heading name)
    : name_(std::move(name)),
      tags_(find_tag_columns(path, name_)),
      csv_(path, tags_.empty() ? std::vector{name_, label_heading()} : std::vector{name_}),
      bonds_(bond_columns(csv_)) {
  std::erase_if(bonds_,
                [&](const auto& bond) { return tags_.contains(bond.first); });  // such as `singer`
  if (csv_.find_column("label") && csv_.find_column("genre")) {
    log_warning("{} has the columns label and genre. The genres are taken from label.",
                path.string());
  }
}

std::string TrackListReader::read_label() {
  if (tags_.empty()) return csv_.cell(label_heading());
  Row own;
  for (const auto& [column, tag] : tags_) {
    const std::optional<bool> mark = parse_mark(csv_.cell(column));
    if (!mark)
      throw InputError("{}, column {}: a tag is 0 or 1, and \"{}\" is neither.", csv_.where(), tag,
                       csv_.cell(column));
    if (*mark) own.push_back(tag);
  }
  has_tags_ = has_tags_ || own.size() != 1;
  return label_of_tags(own);
}

Dataset TrackListReader::dataset_of(std::vector<Track> tracks) const {
  Dataset dataset = make_dataset(std::move(tracks), csv_.path());
  if (has_tags_) dataset.allow_several_genres();
  return dataset;
}

std::optional<Track> TrackListReader::next() {
  while (csv_.next()) {
    const std::string label = read_label();
    if (is_missing_label(label)) {
      unlabelled_.push_back(std::to_string(csv_.line()));
      continue;
    }
    Track track{.label = label,
                .group = csv_.given_cell("group"),
                .partition = lower(csv_.given_cell("split"))};
    add_bonds(track, csv_, bonds_);
    has_labels_ = true;
    return track;
  }
  if (!unlabelled_.empty() && !has_labels_)
    throw InputError("{}, line {} has no label, nor has any other.", csv_.path().string(),
                     unlabelled_.front());
  if (!unlabelled_.empty()) {
    log_warning("left out {} of {} with no label, in line {}", count_of(unlabelled_.size(), "row"),
                csv_.path().string(), list_some(unlabelled_));
  }
  return std::nullopt;
}

std::string manifest_of(const std::vector<Track>& tracks, bool with_faults) {
  const bool with_artists =
      std::ranges::any_of(tracks, [](const Track& track) { return !track.artists().empty(); });
  const auto line = [&](Row row, const std::string& artists, const std::string& fault) {
    if (with_artists) row.push_back(artists);
    if (with_faults) row.push_back(fault);
    return csv_line(row);
  };
  std::string text = line({"path", "label", "group", "split"}, "artist", "skipped");
  for (const Track& track : tracks) {
    text += line({track.source.string(), track.label, track.group, track.partition},
                 track.artists(), track.fault);
  }
  return text;
}

}  // namespace mgc
