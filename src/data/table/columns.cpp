#include "data/table/columns.h"

#include <algorithm>
#include <limits>

#include "mgc/core/log.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

using Use = Column::Use;

constexpr size_t category_limit = 100;
constexpr size_t chosen_category_limit = 1000;

// "trackID" and "Track id" both give track and id.
std::vector<std::string> words_of(const std::string& name) {
  std::string spaced;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && !spaced.empty() &&
        std::islower(static_cast<unsigned char>(spaced.back())) != 0)
      spaced += ' ';
    spaced += std::isalnum(letter) != 0 || letter >= 0x80 ? static_cast<char>(letter) : ' ';
  }
  return split_list(lower(spaced), ' ');
}

std::string squeezed(const std::string& name) {
  std::string joined;
  for (const std::string& word : words_of(name)) joined += word;
  return joined;
}

// pandas and R leave their index unnamed, and pandas calls it "Unnamed: 0" after a round trip.
bool is_unnamed(const std::string& name) {
  return name.empty() || lower(name).starts_with("unnamed: ");
}

// Why a column of text or whole numbers with this name is no feature, or nothing.
std::string reason_in_name(const std::string& name) {
  static const std::set<std::string> labels{"genre",  "genres",   "label",
                                            "labels", "subgenre", "target"};
  static const std::set<std::string> positions{"clip",    "fold", "idx",       "index",
                                               "no",      "nr",   "partition", "row",
                                               "segment", "set",  "split",     "subset"};
  static const std::set<std::string> identifiers{
      "album",    "artist",     "artists", "ean",     "file",      "filename",
      "guid",     "hash",       "href",    "id",      "ids",       "isrc",
      "mbid",     "name",       "number",  "path",    "performer", "title",
      "upc",      "uri",        "url",     "uuid",    "albumid",   "albumname",
      "artistid", "artistname", "songid",  "trackid", "trackname"};
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || positions.contains(squeezed(name))) return "a position or a split";
  if (squeezed(name) == "class" ||
      std::ranges::any_of(words, [](auto& word) { return labels.contains(word); }))
    return "another label";
  return identifiers.contains(words.back()) || words.front() == "id" ? "an identifier" : "";
}

std::string describe_use(const Column& column) {
  if (column.use == Use::none) return column.reason;
  return column.use == Use::number ? "number" : column.use == Use::boolean ? "boolean" : "category";
}

}  // namespace

std::vector<std::string> Column::feature_names() const {
  std::vector<std::string> names;
  if (use == Use::number || use == Use::boolean) names.push_back(name);
  if (use != Use::category) return names;
  for (const auto& value : profile.values) names.push_back(name + "=" + value.first);
  return names;
}

void Column::encode(const CsvReader& csv, size_t column, std::vector<float>& values) const {
  const bool missing = is_missing(csv.cell(column));
  if (use == Use::category) {
    const std::string own = missing ? "" : category_of(csv, column);
    for (const auto& value : profile.values) values.push_back(value.first == own ? 1 : 0);
  } else if (use != Use::none && missing) {
    values.push_back(std::numeric_limits<float>::quiet_NaN());
  } else if (use == Use::boolean) {
    values.push_back(parse_boolean(csv.cell(column)) == true ? 1 : 0);
  } else if (use == Use::number) {
    const double number = csv.number(column);
    if (std::abs(number) > std::numeric_limits<float>::max())
      throw InputError("{}, column {}: {} is too large for float32.", csv.where(), name,
                       csv.cell(column));
    values.push_back(static_cast<float>(number) +
                     0.0F);  // -0 becomes 0, so that equal rows hash alike
  }
}

Columns::Columns(const CsvReader& csv, const TableSettings& settings, const std::string& label)
    : csv_(csv),
      label_(find(label, "--label")),
      group_(settings.group.empty() ? csv.find_column("group") : find(settings.group, "--group")),
      dropped_(find_all(settings.drop, "--drop")),
      kept_(find_all(settings.keep, "--keep")),
      categories_(find_all(settings.categories, "--categories")) {
  if (!settings.id.empty()) ids_ = {find(settings.id, "--id")};
  if (kept_.contains(label_) || categories_.contains(label_))
    throw InputError("the label {} of {} cannot be a feature too.", label, csv.path().string());
  for (const std::string& name : csv.header()) {
    const bool chosen = categories_.contains(columns_.size()) || kept_.contains(columns_.size());
    columns_.push_back(
        {.name = name, .profile = {chosen ? chosen_category_limit : category_limit}});
  }
}

size_t Columns::find(const std::string& name, std::string_view flag) const {
  if (const std::optional<size_t> column = csv_.find_column(trim(name))) return *column;
  throw InputError("{} names \"{}\", and {} has no such column. It has {}.", flag, name,
                   csv_.path().string(), list_some(csv_.header(), 30));
}

std::set<size_t> Columns::find_all(const std::string& list, std::string_view flag) const {
  std::set<size_t> columns;
  for (const std::string& name : split_list(list)) columns.insert(find(name, flag));
  return columns;
}

std::optional<size_t> Columns::named(std::initializer_list<std::string_view> names) const {
  for (size_t index = 0; index < columns_.size(); ++index) {
    if (index != label_ && std::ranges::count(names, squeezed(columns_[index].name)) > 0)
      return index;
  }
  return std::nullopt;
}

void Columns::profile_row(const std::string* label) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::optional<double> number = csv_.try_number(index);
    columns_[index].counter.add(number);
    if (label == nullptr) continue;
    columns_[index].profile.add(csv_, index, *label);
    if (number && !dropped_.contains(index)) marks_.add(csv_, index);
  }
}

// --drop has no say here: rows of one track belong together whether or not the column is wanted.
void Columns::find_ids() {
  const auto add = [&](size_t index) {
    const ColumnProfile& profile = columns_[index].profile;
    if (index != label_ && profile.values.size() > 1 &&
        !(profile.is_numeric() && profile.has_fractions) && !kept_.contains(index) &&
        !categories_.contains(index) && std::ranges::count(ids_, index) == 0)
      ids_.push_back(index);
  };
  for (const char* name : {"trackid", "songid", "recordingid", "spotifyid", "trackuri", "uri",
                           "filename", "file", "filepath", "path", "id", "track", "song", "isrc"}) {
    if (const std::optional<size_t> index = named({name})) add(*index);
  }
  for (size_t index = 0; index < columns_.size(); ++index) {
    const ColumnProfile& profile = columns_[index].profile;
    if (2 * profile.file_names > profile.filled ||
        (is_unnamed(columns_[index].name) && !profile.is_numeric()))
      add(index);
  }
}

void Columns::decide_by_content(size_t index) {
  Column& column = columns_[index];
  const ColumnProfile& profile = column.profile;
  if (categories_.contains(index)) {
    column.use = Use::category;
  } else if (profile.is_numeric()) {
    if (profile.first_word) {
      throw InputError(
          "{}, line {}, column {}: \"{}\" is not a number, as the rest of the column is. Correct "
          "or "
          "empty the cell, or name the column in --drop or --categories.",
          csv_.path().string(), profile.first_word->line, column.name, profile.first_word->text);
    }
    column.use = Use::number;
  } else if (profile.booleans == profile.filled) {
    column.use = Use::boolean;
  } else if (kept_.contains(index) ||
             (!profile.has_many_values() && 3 * profile.values.size() <= profile.filled &&
              profile.words <= 3 * profile.filled)) {
    column.use = Use::category;
  } else {
    column.reason = "free text";
  }
  if (column.use == Use::category && profile.has_many_values()) {
    throw InputError("the column {} of {} has over {} distinct values, too many for a category.",
                     column.name, csv_.path().string(), profile.value_limit);
  }
}

void Columns::decide() {
  marks_.require_unambiguous(csv_);
  if (ids_.empty()) find_ids();
  std::set<std::string> features;
  for (size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const ColumnProfile& profile = column.profile;
    const bool chosen = kept_.contains(index) || categories_.contains(index);
    const bool measured =
        (profile.is_numeric() && profile.has_fractions) || profile.booleans == profile.filled;
    column.reason = index == label_                       ? "the label"
                    : index == group_                     ? "the group"
                    : std::ranges::count(ids_, index) > 0 ? "the track's id"
                    : dropped_.contains(index)            ? "dropped"
                    : profile.filled == 0                 ? "empty"
                    : chosen                              ? ""
                    : is_unnamed(column.name)             ? "an unnamed index"
                    : column.counter.counts_rows()        ? "a count of the rows"
                    : measured                            ? ""
                                                          : reason_in_name(column.name);
    if (column.reason.empty()) decide_by_content(index);
    if (column.use != Use::none && !features.insert(lower(column.name)).second)
      throw InputError("{} has two columns named {}.", csv_.path().string(), column.name);
  }
}

Json describe_columns(const Columns& columns) {
  Json uses = Json::object();
  std::map<std::pair<Use, std::string>, std::vector<std::string>> names;
  for (const Column& column : columns.all()) {
    const ColumnProfile& profile = column.profile;
    if (column.name.empty() && profile.filled == 0) continue;
    std::string text = column.name.empty() ? "(unnamed)" : column.name;
    uses[text] = describe_use(column);
    std::vector<std::string> remarks;
    if (column.use == Use::category) remarks.push_back(count_of(profile.values.size(), "value"));
    if (column.use != Use::none && profile.missing > 0) {
      remarks.push_back(fmt::format("{} empty", profile.missing));
      if (const auto& word = profile.first_missing_word)
        remarks.push_back(fmt::format("such as \"{}\" in line {}", word->text, word->line));
    }
    if (!remarks.empty()) text += fmt::format(" ({})", list_some(remarks));
    names[{column.use, describe_use(column)}].push_back(text);
    if (column.use != Use::none && !profile.mixes_labels && !profile.has_many_values() &&
        5 * profile.values.size() <= profile.filled) {
      log_warning(
          "each value of the column {} stands under one genre alone. If it gives the label away, "
          "pass --drop.",
          column.name);
    }
  }
  for (const auto& [use, listed] : names) {
    log_info("  {}{}: {}", use.first == Use::none ? "no feature, " : "", use.second,
             list_some(listed, 100));
  }
  return uses;
}

}  // namespace mgc
