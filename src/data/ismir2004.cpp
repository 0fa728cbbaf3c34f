// The ISMIR 2004 genre dataset as Zenodo serves it: metadata/<part>/tracklist.csv, with no header
// and the columns class, artist, album, track, number and path, beside audio/<part>/<path>.

#include <algorithm>

#include "data/layouts.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

void read_part(const fs::path& root, const std::string& part, const std::string& partition,
               std::vector<Track>& tracks) {
  CsvReader csv(root / "metadata" / part / "tracklist.csv", {});
  while (csv.next()) {
    std::string name = csv.cell(5);
    if (csv.cell(0).empty() || name.empty()) {
      throw InputError("{} lacks ISMIR 2004's six columns, from class to path.", csv.where());
    }
    // The list spells one album with an apostrophe, and its folder has an underscore.
    const fs::path audio = root / "audio" / part;
    if (!fs::exists(audio / name)) std::replace(name.begin(), name.end(), '\'', '_');
    Track& track = tracks.emplace_back();
    track.source = audio / name;
    track.label = csv.cell(0);
    track.group = csv.cell(1);
    track.partition = partition;
  }
}

}  // namespace

std::optional<Dataset> load_ismir2004(const fs::path& path) {
  if (!fs::exists(path / "metadata" / "training" / "tracklist.csv")) return std::nullopt;
  // Published results train on one and test on the other.
  std::vector<Track> tracks;
  read_part(path, "training", "train", tracks);
  read_part(path, "development", "test", tracks);
  log_info("reading ISMIR 2004's training and development parts; its evaluation part is left out");
  assign_ids(tracks, path / "audio");
  return make_dataset(std::move(tracks), path);
}

}  // namespace mgc
