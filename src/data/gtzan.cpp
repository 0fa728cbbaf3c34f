#include "mgc/data/gtzan.h"

#include <fmt/ranges.h>

#include <regex>
#include <set>

#include "mgc/core/error.h"
#include "mgc/core/text.h"
#include "mgc/io/archive.h"
#include "mgc/io/hub.h"

namespace mgc {
namespace {

struct GtzanName {
  std::string genre;
  std::string number;
  /// blues.00042 is GTZAN's own spelling. Copies of it also have blues00042 and blues_00042.
  bool has_dot = false;
};

GtzanName parse_name(const std::string& path) {
  static const std::regex pattern(
      fmt::format(R"((?:^|[^a-z])({})([._ -]?)(\d{{5}})(?!\d))", fmt::join(gtzan_genres, "|")));
  const std::string name = lower(path.substr(path.find_last_of("/\\") + 1));
  std::smatch match;
  if (name.size() > 300 || !name.contains("00") || name.starts_with("row-") ||
      !std::regex_search(name, match, pattern))
    return {};
  return {match[1], match[3], match[2] == "."};
}

}  // namespace

std::vector<std::string> gtzan_names(const std::vector<Track>& tracks) {
  std::vector<GtzanName> parsed;
  std::set<std::string> genres;
  bool goes_beyond = false;
  for (const Track& track : tracks) {
    GtzanName& name = parsed.emplace_back(parse_name(track.id));
    for (const auto& [evidence, text] : track.bonds) {
      if (evidence == Evidence::name && name.genre.empty()) name = parse_name(text);
    }
    if (!name.genre.empty()) genres.insert(name.genre);
    goes_beyond = goes_beyond || name.number > "00099";
  }
  // Anyone might count their own tracks as rock_00001.
  const bool is_gtzan = genres.size() == gtzan_genres.size() && !goes_beyond;
  std::vector<std::string> names;
  names.reserve(parsed.size());
  for (const auto& [genre, number, has_dot] : parsed)
    names.push_back(has_dot || (is_gtzan && !genre.empty()) ? fmt::format("{}.{}", genre, number)
                                                            : "");
  return names;
}

std::vector<int> gtzan_artists(const std::vector<Track>& tracks) {
  static const std::initializer_list<std::pair<const std::string_view, const char*>> rows{
#include "gtzan_artists.inc"  // configs/gtzan_artists.csv
  };
  static const std::map<std::string_view, const char*> groups(rows);
  std::vector<int> artists;
  for (const std::string& name : gtzan_names(tracks)) {
    const auto found = groups.find(name);
    artists.push_back(found == groups.end() ? 0 : parse_number<int>(found->second).value_or(0));
  }
  return artists;
}

fs::path fetch_gtzan(const fs::path& out) {
  const std::string name = "data/genres.tar.gz";
  prepare_output_folder(out);
  HubRepository repository(HubRepository::Kind::dataset, "marsyas/gtzan");
  std::optional<fs::path> archive = repository.cached(name);
  if (!archive) archive = repository.download(name);
  if (!archive) throw InputError("the hub has no {} in the dataset marsyas/gtzan.", name);
  repository.record_revision();
  unpack_archive(*archive, out);
  return out / "genres";
}

}  // namespace mgc
