#include "data/column_names.h"

#include <regex>

#include "mgc/core/text.h"

namespace mgc {
namespace {

// "trackID" and "Track id" both give "track id".
std::string words_of(const std::string& name) {
  static const std::regex capital("([a-z])([A-Z])");
  static const std::regex punctuation("[\\s!-/:-@\\[-`{-~]+");
  const std::string spaced = std::regex_replace(name.substr(0, 200), capital, "$1 $2");
  return name_key(trim(std::regex_replace(spaced, punctuation, " ")));
}

}  // namespace

Meaning meaning_of(const std::string& name) {
  // The first that matches the whole name counts.
  static const std::vector<std::pair<std::regex, Meaning>> patterns{
      {std::regex(R"(|unnamed( \d+)+|(index )?level \d+)"), Meaning::unnamed},
      {std::regex("(n |num |number of |total )?(samples|frames|bytes|channels)|(sample|frame|"
                  "channel) count|(audio |file |signal )?(len|length|size)( in)?( ?(samples|frames|"
                  "bytes|[km]b))?|(audio )?(bit|sample|sampling) ?(rate|depth)( \\w+)?|sr|kbps|"
                  "(audio |file )?(codec|encoder|encoding|ext|extension|format)|[cm]time|(date )?"
                  "(created|modified)( at)?|file ?size .*"),
       Meaning::file_property},
      {std::regex("(.* )?(duration|length|seconds|secs)( .*)?"), Meaning::duration},
      {std::regex("recording"), Meaning::recording},
      {std::regex("(n|num|number|count) .*|.* count"), Meaning::none},
      {std::regex("class|(.* )?((sub)?genres?|labels?|target)( .*)?"), Meaning::label},
      {std::regex("split"), Meaning::split},
      {std::regex("(.* )?(audio|recording|song|spotify|track|video|yt) ?(id|idx|index|uri)|(.* "
                  ")?file ?(name|path)|(audio )?(file|path)|id|isrc|song|track|uri"),
       Meaning::track_id},
      {std::regex("(track|song) ?(name|title)|name|title"), Meaning::title},
      {std::regex("((album|featured|lead|main|primary|song|track) ?)?(artist[ae]?|author|band|"
                  "composer|interpret|künstler|musician|performer|singer)( ?s)?( ?(names?|ids?|"
                  "mbid|uri))?"),
       Meaning::artist},
      {std::regex("(track )?album( ?(name|title|id|mbid|uri))?"), Meaning::album},
      {std::regex("clip|fold|index|partition|row|segment|set|subset|sr?no|(.* "
                  ")?(idx|no|nr)|(row|track|disc) (index|number)"),
       Meaning::position},
      {std::regex("id .*|(.* "
                  ")?(album|artists?|author|composer|ean|file|guid|hash|href|ids?|mbid|path|upc|"
                  "uri|url|uuid)|"
                  "(.* )?(album|artist|band|playlist|user) ?(id|name|title)"),
       Meaning::identifier}};
  const std::string words = words_of(name);
  for (const auto& [pattern, meaning] : patterns) {
    if (std::regex_match(words, pattern)) return meaning;
  }
  return Meaning::none;
}

int priority_as_id(const std::string& name) {
  const std::string words = words_of(name);
  return words == "id" ? 1 : words == "song" || words == "track" ? 2 : 0;
}

BondColumns bond_columns(const CsvReader& csv) {
  BondColumns columns;
  for (size_t column = 0; column < csv.header().size(); ++column) {
    const Meaning meaning = meaning_of(csv.header()[column]);
    if (meaning == Meaning::artist) columns.emplace_back(column, Evidence::artist_column);
    if (meaning == Meaning::album) columns.emplace_back(column, Evidence::album);
    if (meaning == Meaning::recording) columns.emplace_back(column, Evidence::recording);
  }
  if (std::ranges::contains(columns, Evidence::artist_column, &BondColumns::value_type::second))
    std::erase_if(columns, [](const auto& column) { return column.second == Evidence::album; });
  return columns;
}

void add_bonds(Track& track, const CsvReader& csv, const BondColumns& columns) {
  for (const auto& [column, evidence] : columns) {
    if (!is_missing(csv.cell(column))) track.bonds.push_back({evidence, csv.cell(column)});
  }
}

}  // namespace mgc
