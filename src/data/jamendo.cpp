// MTG-Jamendo (Bogdanov and others, 2019): lists like autotagging_genre-train.tsv beside the
// folders 00 to 99.

#include <regex>

#include "data/layouts.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

void read_list(const fs::path& file, const std::string& partition, std::vector<Track>& tracks) {
  CsvReader csv(file, {"artist_id", "path", "tags"});
  csv.allow_long_rows();
  const size_t first_tag = csv.find_column("tags").value_or(0);
  while (csv.next()) {
    Row tags;
    for (size_t column = first_tag; column < csv.cells(); ++column) {
      if (!csv.cell(column).empty()) tags.push_back(csv.cell(column));
    }
    Track& track = tracks.emplace_back(
        Track{.source = file.parent_path() / csv.filled_cell("path"),
              .label = label_of_tags(tags),
              .partition = partition,
              .bonds = {{Evidence::artist_column, csv.filled_cell("artist_id")}}});
    // The smaller download has these names.
    const fs::path low = fs::path(track.source).replace_extension(".low.mp3");
    if (!fs::exists(track.source) && fs::exists(low)) track.source = low;
  }
}

}  // namespace

std::optional<Dataset> load_jamendo(const fs::path& path) {
  static const std::regex pattern(R"((autotagging\w*)(-(train|validation|test))?\.tsv)");
  const fs::path file =
      fs::absolute(fs::is_directory(path) ? path / "autotagging_genre-train.tsv" : path);
  const std::string name = file.filename();
  std::smatch parts;
  if (!fs::exists(file) || !std::regex_match(name, parts, pattern)) return std::nullopt;
  std::vector<Track> tracks;
  if (!parts[2].matched) read_list(file, "", tracks);
  for (const std::string& side : parts[2].matched ? Row{"train", "validation", "test"} : Row())
    read_list(file.parent_path() / fmt::format("{}-{}.tsv", parts.str(1), side), side, tracks);
  assign_ids(tracks, file.parent_path());
  Dataset dataset = make_dataset(std::move(tracks), file);
  dataset.allow_several_genres();
  return dataset;
}

}  // namespace mgc
