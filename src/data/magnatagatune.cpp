// MagnaTagATune (Law and others, 2009): a matrix of tags, and clips in the folders 0 to f.

#include "data/layouts.h"
#include "mgc/core/log.h"
#include "mgc/data/annotations.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

constexpr const char* annotations_name = "annotations_final.csv";

// By the clip's path.
std::map<std::string, std::string> read_artists(const fs::path& file) {
  std::map<std::string, std::string> artists;
  if (!fs::exists(file)) {
    log_warning("{} is missing, so the artists are taken from the clips' tags", file.string());
    return artists;
  }
  for (CsvReader csv(file, {"mp3_path", "artist"}); csv.next();)
    artists[csv.cell("mp3_path")] = csv.given_cell("artist");
  return artists;
}

std::string partition_of(const std::string& clip) {
  return clip.front() < 'c' ? "train" : clip.front() == 'c' ? "validation" : "test";
}

}  // namespace

std::optional<Dataset> load_magnatagatune(const fs::path& path, bool usual_tags) {
  const fs::path file = fs::is_directory(path) ? path / annotations_name : path;
  if (file.filename() != annotations_name || !fs::exists(file) ||
      !CsvReader::has_header(file, {"mp3_path"}))
    return std::nullopt;
  const fs::path folder = fs::absolute(file).parent_path();
  const fs::path audio = fs::is_directory(folder / "mp3") ? folder / "mp3" : folder;
  std::map<std::string, std::string> artists = read_artists(folder / "clip_info_final.csv");
  std::vector<Track> tracks;
  for (TrackListReader list(file, "mp3_path"); std::optional<Track> track = list.next();) {
    track->source = audio / list.name();
    track->partition = partition_of(list.name());
    if (const std::string& artist = artists[list.name()]; !artist.empty())
      track->bonds.push_back({Evidence::artist_column, artist});
    tracks.push_back(std::move(*track));
  }
  read_artist_tags(tracks);
  assign_ids(tracks, audio);
  Dataset dataset = make_dataset(std::move(tracks), file);
  dataset.allow_several_genres();
  if (usual_tags) keep_commonest_tags(dataset, 50);
  return dataset;
}

}  // namespace mgc
