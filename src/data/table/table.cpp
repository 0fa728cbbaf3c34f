#include "mgc/data/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "data/relations/artists.h"
#include "data/table/columns.h"
#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/listing.h"
#include "mgc/data/track_list.h"

namespace mgc {
namespace {

constexpr size_t row_limit = 1'000'000;
constexpr size_t value_limit = 1'000'000'000;
constexpr size_t genre_limit = 1000;

std::string find_label_column(const fs::path& path, const std::string& given) {
  if (!given.empty()) return std::string(trim(given));
  std::map<size_t, std::vector<std::string>> by_line;
  for (const std::string& name : label_heading().names) {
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

class TableReader {
 public:
  TableReader(const fs::path& path, const DataSettings& settings, const std::string& label)
      : csv_(path, {label}),
        columns_(csv_, settings, label),
        is_tagging_(settings.task() == Task::tagging) {
    for (const std::string& genre : split_list(settings.exclude_labels))
      excluded_[name_key(genre)] = 0;
  }

  FeatureTable read() {
    profile();
    columns_.decide();
    FeatureTable table{.columns = describe_columns(columns_)};
    for (const Column& column : columns_.all())
      std::ranges::move(column.feature_names(), std::back_inserter(table.features));
    const size_t width = table.features.size();
    if (width == 0)
      throw InputError("{} has no column of features. --keep makes one of any other.", source());
    if (rows_ * width > value_limit) {
      throw InputError("{} has {} rows of {} features; the limit is {} values.", source(), rows_,
                       width, value_limit);
    }
    values_.reserve(rows_ * width);
    read_rows();
    if (tracks_.size() < rows_)
      log_info("the rows of one id are joined, which leaves {}", count_of(tracks_.size(), "track"));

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
    if (is_tagging_) table.dataset.allow_several_genres();
    return table;
  }

 private:
  [[nodiscard]] std::string source() const { return csv_.path().string(); }

  // The current row's genres, less the excluded ones.
  std::vector<std::string> read_genres() {
    const std::string& cell = csv_.cell(columns_.label());
    std::vector<std::string> genres =
        is_tagging_ && cell != no_tags ? split_genres(cell) : std::vector{cell};
    std::erase_if(genres, [&](const std::string& genre) {
      // A name with commas has been split, as the rest of the list was.
      const std::vector<std::string> parts =
          excluded_.empty() ? Row() : split_list(name_key(genre));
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
    if (is_missing_label(cell)) return true;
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
      if (!own.empty()) columns_.profile_row(name_key(csv_.cell(columns_.label())));
      ++(own.empty() ? excluded_rows : rows_);
      for (const std::string& genre : own) genres.insert(name_key(genre));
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
    for (const std::string& genre : genres) {
      const std::vector<std::string> parts = split_genres(genre);
      if (parts.size() < 2 || !genres.contains(parts.front())) continue;
      log_warning(
          "{} has the label {}, which counts as a genre of its own. If it lists several, give "
          "--multi-label.",
          source(), genre);
      break;
    }
    if (is_tagging_) genres.erase(no_tags);
    log_info("{}: {} in {}{}", source(), count_of(rows_, "row"),
             count_of(genres.size(), is_tagging_ ? "tag" : "genre"),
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
    const BondColumns bonds = columns_.bonds();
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
        // Rows that are joined may bring several.
        if (is_tagging_) track.bonds.push_back({Evidence::group, track.group});
      }
      add_names(track, title, artist);
      add_bonds(track, csv_, bonds);

      const size_t first = values_.size();
      for (size_t column = 0; column < columns_.all().size(); ++column)
        columns_.all()[column].encode(csv_, column, values_);
      track.file_hash = hash_text({reinterpret_cast<const char*>(&values_[first]),
                                   (values_.size() - first) * sizeof(float)});
      if (equal_rows_are_one) track.audio.recording = track.file_hash;
      if (!add(std::move(track))) values_.resize(first);
    }
  }

  // The rows of one id or one song repeat a recording.
  void add_names(Track& track, std::optional<size_t> title, std::optional<size_t> artist) const {
    const auto cell = [&](std::optional<size_t> column) {
      return column && !is_missing(csv_.cell(*column)) ? csv_.cell(*column) : "";
    };
    std::vector<size_t> names = columns_.ids();
    if (title && !artist && names.empty()) names.push_back(*title);
    for (const size_t column : names) {
      if (cell(column).empty()) continue;
      track.bonds.push_back({Evidence::recording, fmt::format("{} {}", column, cell(column))});
      if (cell(column) != track.id) track.bonds.push_back({Evidence::name, cell(column)});
    }
    // A song that is on two albums has two ids.
    if (!cell(title).empty() && !is_placeholder(cell(artist)))
      track.bonds.push_back(
          {Evidence::recording, fmt::format("{}\n{}", cell(artist), cell(title))});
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
        split_genres(name_key(tracks_[first->second.position].label));
    for (const std::string& genre : split_genres(name_key(track.label))) {
      if (!std::ranges::contains(known, genre)) return equal->second = first->second.position;
    }
    return std::nullopt;
  }

  // False if the row joins an earlier one.
  bool add(Track track) {
    if (const std::optional<size_t> position = is_tagging_ ? track_to_join(track) : std::nullopt) {
      Track& whole = tracks_[*position];
      if (track.label != no_tags) whole.label += ";" + track.label;
      std::ranges::move(track.bonds, std::back_inserter(whole.bonds));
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
  bool is_tagging_;
  std::map<std::string, size_t> excluded_;  // with how often each was met
  size_t rows_ = 0;
  std::unordered_map<std::string, Seen> seen_;          // by id
  std::unordered_map<std::string, size_t> by_content_;  // positions, by id and values
  std::vector<Track> tracks_;
  std::vector<float> values_;
};

}  // namespace

FeatureTable read_table(const DataSettings& settings) {
  const fs::path path = settings.path;
  return TableReader(path, settings, find_label_column(path, settings.label)).read();
}

}  // namespace mgc
