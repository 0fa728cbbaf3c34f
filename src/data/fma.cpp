// The Free Music Archive dataset (Defferrard et al., 2017), as its archives unpack:
// fma_metadata/tracks.csv beside fma_small/000/000002.mp3.

#include <algorithm>
#include <array>

#include "data/layouts.h"
#include "mgc/core/error.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

// Each holds all the tracks of those before it. `full` has the tracks of `large`, uncut.
constexpr std::array<std::string_view, 4> subsets{"small", "medium", "large", "full"};
// Names in the second of the three header rows.
const std::vector<Heading> columns{"split", "subset", "genre_top"};

size_t rank_of(std::string_view subset) {
  return static_cast<size_t>(std::find(subsets.begin(), subsets.end(), subset) - subsets.begin());
}

struct Location {
  fs::path table;
  fs::path audio;
  size_t rank = 0;
};

// `path` is an audio folder, the table, or the folder that holds both.
std::optional<Location> locate(const fs::path& given, const std::string& subset) {
  const fs::path path = (fs::absolute(given) / "x").lexically_normal().parent_path();
  const std::string name = path.filename().string();
  const size_t named_rank = name.starts_with("fma_") ? rank_of(name.substr(4)) : subsets.size();
  const bool is_audio_folder = named_rank < subsets.size() && fs::is_directory(path);
  Location found;
  fs::path home = is_audio_folder ? path.parent_path() : path;
  found.table = home / "fma_metadata" / "tracks.csv";
  if (!fs::is_directory(path)) {
    if (!CsvReader::has_header(path, columns)) return std::nullopt;
    found.table = path;
    home = path.parent_path().filename() == "fma_metadata" ? path.parent_path().parent_path()
                                                           : path.parent_path();
  } else if (!fs::exists(found.table)) {
    if (!is_audio_folder || !fs::exists(path / "000")) return std::nullopt;
    throw InputError("{} has no genres without {}. Unpack fma_metadata.zip there.", given.string(),
                     found.table.string());
  }
  for (size_t rank = subset.empty() ? 0 : rank_of(subset); rank < subsets.size(); ++rank) {
    found.audio = home / fmt::format("fma_{}", subsets[rank]);
    found.rank = subset.empty() ? rank : rank_of(subset);
    if (is_audio_folder ? rank == named_rank : fs::is_directory(found.audio)) return found;
  }
  throw InputError("{} has no audio for FMA's {} subset: it needs the folder fma_{} in {}.",
                   given.string(), subset.empty() ? "small" : subset,
                   subset.empty() ? "small" : subset, home.string());
}

// "id" stands twice in the second row; the first row tells the artist's from the album's.
size_t artist_column(const CsvReader& csv, const fs::path& table) {
  const Row& above = csv.row_above_header();
  for (size_t column = 0; column < std::min(above.size(), csv.header().size()); ++column) {
    if (lower(above[column]) == "artist" && lower(csv.header()[column]) == "id") return column;
  }
  throw InputError("{} lacks FMA's column artist, id.", table.string());
}

}  // namespace

std::optional<Dataset> load_fma(const fs::path& path, const std::string& subset) {
  const std::optional<Location> location = locate(path, subset);
  if (!location) return std::nullopt;
  CsvReader csv(location->table, columns);
  const size_t artist = artist_column(csv, location->table);
  std::vector<Track> tracks;
  size_t unlabelled = 0;
  while (csv.next()) {
    if (lower(csv.cell(0)) == "track_id") continue;  // the third header row
    const auto number = parse_number<uint32_t>(csv.cell(0));
    if (!number) throw InputError("{}: \"{}\" is not a track id.", csv.where(), csv.cell(0));
    if (rank_of(lower(csv.filled_cell("subset"))) > location->rank) continue;
    if (csv.cell("genre_top").empty()) {
      ++unlabelled;
      continue;
    }
    Track& track = tracks.emplace_back();
    track.source = location->audio / fmt::format("{:03}/{:06}.mp3", *number / 1000, *number);
    track.label = csv.cell("genre_top");
    track.group = csv.cell(artist);
    track.partition = lower(csv.cell("split"));
  }
  log_info("reading FMA's {} subset from {}", subsets[location->rank], location->audio.string());
  if (unlabelled > 0)
    log_warning("left out {} with no single top genre", count_of(unlabelled, "track"));
  assign_ids(tracks, location->audio);
  return make_dataset(std::move(tracks), location->table);
}

}  // namespace mgc
