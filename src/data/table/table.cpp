#include "mgc/data/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <regex>
#include <unordered_map>

#include "data/table/columns.h"
#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"

namespace mgc {
namespace {

constexpr size_t row_limit = 1'000'000;
constexpr size_t value_limit = 1'000'000'000;
constexpr size_t genre_limit = 1000;
constexpr std::string_view parent_mark = "parent ";

std::string find_label_column(const fs::path& path, const std::string& given) {
  if (!given.empty()) return std::string(trim(given));
  std::map<size_t, std::vector<std::string>> by_line;
  for (const char* name : {"label", "genre", "track_genre"}) {
    if (const std::optional<size_t> line = CsvReader::header_line(path, {name}))
      by_line[*line].emplace_back(name);
  }
  if (by_line.empty()) {
    const CsvReader is_text(path, {});
    throw InputError("{} has no column named label, genre or track_genre. Give --label COLUMN.",
                     path.string());
  }
  const std::vector<std::string>& names = by_line.begin()->second;
  if (names.size() > 1)
    throw InputError("{} has the columns {}. Say with --label which holds the genres.",
                     path.string(), list_some(names));
  return names.front();
}

// The track that a clip is named after: blues.00000 for blues.00000.7.wav, and a for a_clip3.
std::string parent_of_clip(const std::string& id) {
  static const std::regex numbered(
      R"((.+?)[._ -]+(?:clip|chunk|part|seg|segment|slice)[._ -]?\d+|(.+)[._-]\d+)");
  std::smatch match;
  const std::string name = shared_name(id);
  const bool may_be_clip = name.size() < 1000 && name.find_first_of("._ -") != std::string::npos;
  return may_be_clip && std::regex_match(name, match, numbered) ? match.str(1) + match.str(2)
                                                                : name;
}

class TableReader {
 public:
  TableReader(const fs::path& path, const TableSettings& settings, const std::string& label,
              bool multi_label)
      : csv_(path, {label}), columns_(csv_, settings, label), multi_label_(multi_label) {
    for (const std::string& genre : split_list(settings.exclude_labels))
      excluded_[lower(genre)] = 0;
  }

  FeatureTable read() {
    profile();
    columns_.decide();
    FeatureTable table{.columns = describe_columns(columns_)};
    for (const Column& column : columns_.all())
      std::ranges::move(column.feature_names(), std::back_inserter(table.features));
    const size_t width = table.features.size();
    if (width == 0) throw InputError("{} has no column of features.", source());
    if (rows_ * width > value_limit) {
      throw InputError("{} has {} rows of {} features; the limit is {} values.", source(), rows_,
                       width, value_limit);
    }
    values_.reserve(rows_ * width);
    read_rows();
    if (tracks_.size() < rows_)
      log_info("the rows of one id are joined, which leaves {}", count_of(tracks_.size(), "track"));
    drop_false_parents();

    // A dataset's tracks are in order of id, and their values must follow.
    std::vector<size_t> order(tracks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t row) -> const std::string& { return tracks_[row].id; });
    table.values.reserve(values_.size());
    std::vector<Track> sorted;
    sorted.reserve(tracks_.size());
    for (const size_t row : order) {
      std::ranges::copy(std::span(values_).subspan(row * width, width),
                        std::back_inserter(table.values));
      sorted.push_back(std::move(tracks_[row]));
    }
    table.dataset = make_dataset(std::move(sorted), csv_.path());
    if (multi_label_) table.dataset.allow_several_genres();
    return table;
  }

 private:
  [[nodiscard]] std::string source() const { return csv_.path().string(); }

  // The current row's genres, less the excluded ones.
  std::vector<std::string> read_genres() {
    const std::string& cell = csv_.cell(columns_.label());
    std::vector<std::string> genres = multi_label_ ? split_genres(cell) : std::vector{cell};
    std::erase_if(genres, [&](const std::string& genre) {
      // A name with commas has been split, as the rest of the list was.
      const std::vector<std::string> parts = excluded_.empty() ? Row() : split_list(lower(genre));
      if (parts.empty() ||
          !std::ranges::all_of(parts, [&](auto& part) { return excluded_.contains(part); }))
        return false;
      for (const std::string& part : parts) ++excluded_[part];
      return true;
    });
    return genres;
  }

  // It lacks a genre; or it holds nothing else, as a note below the table does.
  [[nodiscard]] bool is_no_example() const {
    const std::string& cell = csv_.cell(columns_.label());
    if (is_missing(cell) && lower(cell) != "none") return true;
    for (size_t column = 0; column < csv_.cells(); ++column) {
      if (column != columns_.label() && !csv_.cell(column).empty()) return false;
    }
    return true;
  }

  void profile() {
    std::vector<std::string> unlabelled;
    std::vector<std::string> short_rows;
    std::set<std::string> genres;
    size_t excluded_rows = 0;
    size_t columns = csv_.header().size();
    while (csv_.header()[columns - 1].empty()) --columns;
    while (csv_.next()) {
      if (is_no_example()) {
        unlabelled.push_back(std::to_string(csv_.line()));
        continue;
      }
      if (csv_.cells() < columns) short_rows.push_back(std::to_string(csv_.line()));
      const std::vector<std::string> own = read_genres();
      const std::string label = lower(csv_.cell(columns_.label()));
      columns_.profile_row(own.empty() ? nullptr : &label);
      ++(own.empty() ? excluded_rows : rows_);
      for (const std::string& genre : own) genres.insert(lower(genre));
      if (rows_ > row_limit) throw InputError("{} has over {} rows.", source(), row_limit);
      if (genres.size() > genre_limit) {
        throw InputError(
            "the column {} of {} has over {} genres. Check --label, and give --multi-label if a "
            "cell lists several.",
            csv_.header()[columns_.label()], source(), genre_limit);
      }
    }
    for (const auto& [genre, count] : excluded_) {
      if (count == 0) {
        throw InputError(
            "--exclude-labels names \"{}\", and no row of {} has that. Its genres are {}.", genre,
            source(), list_some({genres.begin(), genres.end()}, 20));
      }
    }
    if (rows_ == 0) throw InputError("{} has no rows with a genre to learn.", source());
    if (!unlabelled.empty()) {
      log_warning("left out {} of {} with no genre or nothing else, in line {}",
                  count_of(unlabelled.size(), "row"), source(), list_some(unlabelled));
    }
    if (!short_rows.empty())
      log_warning("{} has fewer cells than its header in line {}; the rest count as empty",
                  source(), list_some(short_rows));
    genres_ = genres.size();
    for (const std::string& genre : genres) {
      const std::vector<std::string> parts = split_genres(genre);
      if (parts.size() < 2 || !genres.contains(parts.front())) continue;
      log_warning(
          "{} has the label {}, which counts as a genre of its own. If it lists several, give "
          "--multi-label.",
          source(), genre);
      break;
    }
    log_info("{}: {} in {}{}", source(), count_of(rows_, "row"), count_of(genres.size(), "genre"),
             excluded_rows > 0 ? fmt::format(", after {} were excluded", excluded_rows) : "");
  }

  // Where a few categories are all the features, different tracks often have equal ones.
  [[nodiscard]] bool features_tell_tracks_apart() const {
    return std::ranges::any_of(columns_.all(), [](const Column& column) {
      return column.use == Column::Use::number &&
             (column.profile.has_fractions || column.profile.has_many_values());
    });
  }

  void read_rows() {
    const auto title = columns_.first_with(Meaning::title);
    const auto artist = columns_.first_with(Meaning::artist);
    const auto partition = columns_.first_with(Meaning::split);
    const bool equal_rows_are_one = columns_.ids().empty() || features_tell_tracks_apart();
    csv_.rewind();
    for (size_t number = 1; csv_.next(); ++number) {
      const std::vector<std::string> genres =
          is_no_example() ? std::vector<std::string>() : read_genres();
      if (genres.empty()) continue;
      Track track{.id = columns_.ids().empty() ? "" : csv_.cell(columns_.ids().front()),
                  .label = fmt::format("{}", fmt::join(genres, ";")),
                  .partition = partition ? lower(csv_.cell(*partition)) : ""};
      if (is_missing(track.id)) track.id = fmt::format("row-{:07}", number);
      if (const auto group = columns_.group(); group && !is_missing(csv_.cell(*group))) {
        track.group = lower(csv_.cell(*group));
        if (multi_label_)
          track.aliases.push_back("group " + track.group);  // joined rows may bring several
      }
      for (const size_t column : columns_.ids()) {
        if (!is_missing(csv_.cell(column))) add_aliases(track, column);
      }
      if (title && !artist && columns_.ids().empty() && !is_missing(csv_.cell(*title)))
        add_aliases(track, *title);
      // A song that is on two albums has two ids.
      if (title && artist && !is_missing(csv_.cell(*title)) && !is_missing(csv_.cell(*artist)))
        track.aliases.push_back(
            lower(fmt::format("\n{}\n{}", csv_.cell(*artist), csv_.cell(*title))));

      const size_t first = values_.size();
      for (size_t column = 0; column < columns_.all().size(); ++column)
        columns_.all()[column].encode(csv_, column, values_);
      track.file_hash = hash_text({reinterpret_cast<const char*>(&values_[first]),
                                   (values_.size() - first) * sizeof(float)});
      if (equal_rows_are_one) track.audio.recording = track.file_hash;
      if (!add(std::move(track))) values_.resize(first);
    }
  }

  void add_aliases(Track& track, size_t column) {
    const std::string id = lower(csv_.cell(column));
    track.aliases.push_back(fmt::format("id {} {}", column, id));
    track.aliases.push_back(fmt::format("{}{} {}", parent_mark, column, parent_of_clip(id)));
  }

  // A "track" that has most of a genre's rows is none: rock_1 and rock_2 only count.
  void drop_false_parents() {
    std::unordered_map<std::string_view, size_t> sizes;  // of labels and parents
    for (const Track& track : tracks_) {
      ++sizes[track.label];
      for (const std::string& alias : track.aliases) {
        if (alias.starts_with(parent_mark)) ++sizes[alias];
      }
    }
    std::set<std::string> false_parents;
    for (const Track& track : tracks_) {
      const size_t genre =
          std::min(tracks_.size() / genres_, multi_label_ ? tracks_.size() : sizes[track.label]);
      for (const std::string& alias : track.aliases) {
        if (alias.starts_with(parent_mark) && sizes[alias] > 1 && 4 * sizes[alias] > 3 * genre)
          false_parents.insert(alias);
      }
    }
    for (Track& track : tracks_)
      std::erase_if(track.aliases,
                    [&](const std::string& alias) { return false_parents.contains(alias); });
  }

  // The earlier track to which a multi-label row only adds genres: the one with its id and values,
  // or else the first with its id, unless that has the same genres and this is a further clip.
  std::optional<size_t> track_to_join(const Track& track) {
    const auto [equal, is_new] =
        by_content_.try_emplace(track.id + track.file_hash, tracks_.size());
    if (!is_new) return equal->second;
    const auto first = seen_.find(track.id);
    if (first == seen_.end()) return std::nullopt;
    const std::vector<std::string> known =
        split_genres(lower(tracks_[first->second.position].label));
    for (const std::string& genre : split_genres(lower(track.label))) {
      if (std::ranges::count(known, genre) == 0) return equal->second = first->second.position;
    }
    return std::nullopt;
  }

  // False if the row joins an earlier one.
  bool add(Track track) {
    if (const std::optional<size_t> position = multi_label_ ? track_to_join(track) : std::nullopt) {
      Track& whole = tracks_[*position];
      whole.label += ";" + track.label;
      std::ranges::move(track.aliases, std::back_inserter(whole.aliases));
      return false;
    }
    const auto [earlier, is_new] = seen_.try_emplace(track.id, Seen{tracks_.size()});
    if (!is_new) {
      const std::string id = track.id;
      int& rows = earlier->second.rows;
      do {
        track.id = fmt::format("{}#{}", id, ++rows);
      } while (!seen_.try_emplace(track.id, Seen{tracks_.size()}).second);
    }
    tracks_.push_back(std::move(track));
    return true;
  }

  struct Seen {
    size_t position;
    int rows = 1;
  };

  CsvReader csv_;
  Columns columns_;
  bool multi_label_;
  std::map<std::string, size_t> excluded_;  // with how often each was met
  size_t rows_ = 0;
  size_t genres_ = 0;
  std::unordered_map<std::string, Seen> seen_;          // by id
  std::unordered_map<std::string, size_t> by_content_;  // positions, by id and values
  std::vector<Track> tracks_;
  std::vector<float> values_;
};

}  // namespace

FeatureTable read_table(const fs::path& path, const TableSettings& settings, bool multi_label) {
  return TableReader(path, settings, find_label_column(path, settings.label), multi_label).read();
}

}  // namespace mgc
