#include "mgc/data/track_list.h"

#include "data/column_names.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

Heading file_or_track(bool track_first) {
  Row names{"path",      "file",      "filename",   "file_name",  "file name", "filepath",
            "file_path", "file path", "audio_path", "audio_file", "audio"};
  names.insert(track_first ? names.begin() : names.end(), "track");
  names.insert(names.end(), {"track_id", "id"});
  return Heading(names);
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
    : name_(std::move(name)), csv_(path, {name_, label_heading()}), bonds_(bond_columns(csv_)) {
  if (csv_.find_column("label") && csv_.find_column("genre")) {
    log_warning("{} has the columns label and genre. The genres are taken from label.",
                path.string());
  }
}

std::optional<Track> TrackListReader::next() {
  while (csv_.next()) {
    if (is_missing_label(csv_.cell(label_heading()))) {
      unlabelled_.push_back(std::to_string(csv_.line()));
      continue;
    }
    Track track{.label = csv_.cell(label_heading()),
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
