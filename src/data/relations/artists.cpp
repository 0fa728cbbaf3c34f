#include "data/relations/artists.h"

#include <algorithm>
#include <set>

#include "mgc/core/replace.h"
#include "mgc/core/text.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

// "The Beatles", "Beatles" and "Beatles, The" are one.
std::string spelling_of(std::string_view artist) {
  artist.remove_prefix(std::min(artist.find_first_not_of("['\""), artist.size()));
  if (artist.starts_with("the ")) artist.remove_prefix(4);
  if (artist.ends_with(", the")) artist.remove_suffix(5);
  return bare_key(replace_all(std::string(artist), {" and "}, " & "));
}

}  // namespace

bool is_placeholder(const std::string& name) {
  static const std::set<std::string> placeholders{"albumartist",
                                                  "anon",
                                                  "anonymous",
                                                  "artist",
                                                  "artistadesconocido",
                                                  "artistasconosciuto",
                                                  "artisteinconnu",
                                                  "artistesdivers",
                                                  "artistivari",
                                                  "compilation",
                                                  "desconocido",
                                                  "diverse",
                                                  "inconnu",
                                                  "misc",
                                                  "noalbum",
                                                  "noartist",
                                                  "noname",
                                                  "notavailable",
                                                  "soundtrack",
                                                  "tbd",
                                                  "traditional",
                                                  "unbekannt",
                                                  "unbekannterinterpret",
                                                  "unbekannterkunstler",
                                                  "undefined",
                                                  "unidentified",
                                                  "unknown",
                                                  "unknownalbum",
                                                  "unknownartist",
                                                  "unknownartists",
                                                  "untitled",
                                                  "va",
                                                  "varios",
                                                  "variosartistas",
                                                  "various",
                                                  "variousartist",
                                                  "variousartists",
                                                  "verschiedeneinterpreten"};
  if (name.find_first_not_of("-?._ ") == std::string::npos || is_missing(name)) return true;
  return placeholders.contains(bare_key(name_key(name)));
}

std::vector<std::string> split_artists(const std::string& credit) {
  if (credit.empty()) return {};
  std::vector<std::string> artists = split_list(
      replace_all(name_key(credit),
                  {"|", " / ", "', '", "\", \"", " feat. ", " feat ", " featuring ", " ft. ",
                   " ft ", "(feat. ", "(feat ", "(featuring ", "(ft. ", "[feat. "},
                  ";"),
      ';');
  std::erase_if(artists, is_placeholder);
  return artists;
}

void ArtistNames::learn(const std::string& credit) {
  for (const std::string& artist : split_artists(credit)) known_.insert(spelling_of(artist));
}

std::vector<std::string> ArtistNames::in(const std::string& credit) const {
  std::vector<std::string> names;
  for (const std::string& artist : split_artists(credit)) {
    names.push_back(spelling_of(artist));
    const std::vector<std::string> parts = split_list(
        replace_all(artist, {" & ", " and ", " + ", " with ", " x ", " vs ", " vs. ", "/"}, ","));
    for (const std::string& part : parts) {
      if (parts.size() > 1 && known_.contains(spelling_of(part)))
        names.push_back(spelling_of(part));
    }
  }
  return names;
}

}  // namespace mgc
