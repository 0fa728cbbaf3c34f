#include "data/table/columns.h"

#include <algorithm>
#include <climits>
#include <limits>

#include "data/table/giveaways.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

using Use = Column::Use;

constexpr size_t category_limit = 100;
constexpr size_t chosen_category_limit = 1000;

std::string describe_use(const Column& column) {
  if (column.use == Use::none) return column.reason;
  return column.use == Use::number ? "number" : column.use == Use::boolean ? "boolean" : "category";
}

}  // namespace

std::vector<std::string> Column::feature_names() const {
  std::vector<std::string> names;
  if (use == Use::number || use == Use::boolean) names.push_back(name);
  if (use != Use::category) return names;
  for (const std::string& value : categories) names.push_back(name + "=" + value);
  return names;
}

void Column::encode(const CsvReader& csv, size_t index, std::vector<float>& values) const {
  if (use == Use::none) return;
  const TableCell cell(csv, index);
  if (use == Use::category) {
    const std::string own = cell.category();
    for (const std::string& value : categories) values.push_back(value == own ? 1 : 0);
  } else if (cell.number) {
    if (std::abs(*cell.number) > std::numeric_limits<float>::max())
      throw InputError("{}, column {}: {} is too large for float32.", csv.where(), name, cell.text);
    values.push_back(static_cast<float>(*cell.number) + 0.0F);  // so that -0 hashes as 0 does
  } else {
    const std::optional<bool> truth = cell.boolean();
    values.push_back(!truth ? std::numeric_limits<float>::quiet_NaN() : *truth ? 1 : 0);
  }
}

Columns::Columns(const CsvReader& csv, const DataSettings& settings, const std::string& label)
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
    columns_.push_back(
        {.name = name,
         .meaning = meaning_of(name),
         .profile = {is_chosen(columns_.size()) ? chosen_category_limit : category_limit}});
  }
}

size_t Columns::find(const std::string& name, std::string_view flag) const {
  if (const std::optional<size_t> column = csv_.find_column(name)) return *column;
  throw InputError("{} names \"{}\", and {} has no such column. It has {}.", flag, name,
                   csv_.path().string(), list_some(csv_.header(), 30));
}

std::set<size_t> Columns::find_all(const std::string& list, std::string_view flag) const {
  std::set<size_t> columns;
  for (const std::string& name : split_list(list)) columns.insert(find(name, flag));
  return columns;
}

std::optional<size_t> Columns::first_with(Meaning meaning) const {
  for (size_t index = 0; index < columns_.size(); ++index) {
    if (index != label_ && columns_[index].meaning == meaning) return index;
  }
  return std::nullopt;
}

// A "band" may be one of frequencies.
BondColumns Columns::bonds() const {
  BondColumns columns = bond_columns(csv_);
  std::erase_if(columns, [&](const auto& column) {
    const ColumnProfile& profile = columns_[column.first].profile;
    return column.first == label_ || profile.is_measured() || profile.booleans == profile.filled;
  });
  return columns;
}

void Columns::profile_row(const std::string& label) {
  labels_.push_back(label_numbers_.try_emplace(label, label_numbers_.size()).first->second);
  for (size_t index = 0; index < columns_.size(); ++index)
    columns_[index].profile.add(TableCell(csv_, index), label);
}

// --drop has no say here: rows of one track belong together whether or not the column is wanted.
void Columns::find_ids() {
  std::multimap<int, size_t> by_priority;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const auto& [name, meaning, use, reason, profile, categories] = columns_[index];
    const bool is_place_on_album = lower(name) == "track" && profile.is_numeric() &&
                                   profile.mixes_labels && profile.values.size() <= 40;
    if (index == label_ || is_chosen(index) || profile.values.size() < 2 || profile.is_measured() ||
        is_place_on_album)
      continue;
    if (meaning == Meaning::track_id) {
      by_priority.emplace(priority_as_id(name), index);
    } else if (2 * profile.file_names > profile.filled ||
               (meaning == Meaning::unnamed && !profile.is_numeric())) {
      by_priority.emplace(INT_MAX, index);
    }
  }
  for (const auto& entry : by_priority) ids_.push_back(entry.second);
}

std::string Columns::reason_to_leave(size_t index) const {
  const Column& column = columns_[index];
  if (index == label_) return "the label";
  if (index == group_) return "the group";
  if (std::ranges::contains(ids_, index)) return id_column_use;
  if (dropped_.contains(index)) return "dropped";
  if (column.profile.filled == 0) return "empty";
  if (is_chosen(index)) return "";
  if (column.meaning == Meaning::unnamed) return "an unnamed index";
  // A length such as 3:45 is the song's.
  const bool is_duration = column.meaning == Meaning::duration ||
                           (lower(column.name) == "length" && !column.profile.is_numeric());
  if (is_duration ? is_nearly_constant(column.profile) : column.meaning == Meaning::file_property)
    return file_property_use;
  if (column.meaning == Meaning::none || is_duration || column.profile.is_measured()) return "";
  if (column.meaning == Meaning::label) return "another label";
  if (column.meaning == Meaning::split || column.meaning == Meaning::position)
    return "a position or a split";
  if (column.profile.booleans == column.profile.filled) return "";
  return column.meaning == Meaning::artist ? "the artist" : "an identifier";
}

void require_one_decimal_mark(const std::vector<Column>& columns, const CsvReader& csv) {
  const auto some_column = [&](auto shows) {
    return std::ranges::any_of(columns, [&](const Column& column) {
      return column.use == Use::number && shows(column.profile);
    });
  };
  const bool commas = some_column([](const ColumnProfile& own) { return own.comma.is_decimal; });
  const bool points = csv.separator() == ',' || some_column([](const ColumnProfile& own) {
                        return own.point.first.has_value();
                      });
  for (const Column& column : columns) {
    const ColumnProfile& own = column.profile;
    const auto& doubt = commas && !own.point.is_decimal ? own.point.first
                        : !commas && points             ? own.comma.first
                                                        : std::nullopt;
    if (column.use != Use::number || !doubt) continue;
    throw InputError(
        "{}, line {}, column {}: \"{}\" could have a decimal mark or a separator of thousands. "
        "Save the table without separators of thousands, and with one decimal mark.",
        csv.path().string(), doubt->line, column.name, doubt->text);
  }
}

void Columns::decide_by_content(size_t index) {
  Column& column = columns_[index];
  const ColumnProfile& profile = column.profile;
  const bool repeats_short_texts = !profile.has_many_values() &&
                                   3 * profile.values.size() <= profile.filled &&
                                   profile.words <= 3 * profile.filled;
  const bool is_formatted =
      (2 * profile.near_numbers > profile.filled && profile.values.size() > 20) ||
      (profile.has_fractions && 10 * profile.numbers > profile.filled);
  if (profile.is_numeric() && !categories_.contains(index)) {
    if (profile.first_word) {
      throw InputError(
          "{}, line {}, column {}: \"{}\" is not a number, as the rest of the column is. Correct "
          "or empty the cell, or name the column in --drop or --categories.",
          csv_.path().string(), profile.first_word->line, column.name, profile.first_word->text);
    }
    column.use = Use::number;
  } else if (profile.booleans == profile.filled && !categories_.contains(index)) {
    column.use = Use::boolean;
  } else if (is_chosen(index) || (repeats_short_texts && !is_formatted)) {
    column.use = Use::category;
  } else if (is_formatted && profile.first_word) {
    column.reason = "numbers in a form that is not read";
    log_warning(
        "{}, line {}, column {}: \"{}\" is not a plain number, so the column is left out. To use "
        "it, save it without words, units, brackets or spaces.",
        csv_.path().string(), profile.first_word->line, column.name, profile.first_word->text);
  } else {
    column.reason = "free text";
  }
  if (column.use == Use::category && profile.has_many_values()) {
    throw InputError("the column {} of {} has over {} distinct values, too many for a category.",
                     column.name, csv_.path().string(), profile.value_limit);
  }
  if (column.use != Use::category) return;
  for (const auto& [value, label] : profile.values) column.categories.push_back(value);
}

void Columns::leave_out_giveaways() {
  parallel_for(std::ssize(columns_), [&](size_t index) {
    Column& column = columns_[index];
    if (column.use != Use::none && !is_chosen(index)) {
      column.reason = find_giveaway(column.profile, labels_);
      if (!column.reason.empty()) column.use = Use::none;
    }
    column.profile.cells = std::vector<float>();  // which frees them
  });
}

void Columns::decide() {
  if (ids_.empty()) find_ids();
  std::set<std::string> features;
  for (size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    column.reason = reason_to_leave(index);
    if (column.reason.empty()) decide_by_content(index);
    if (column.use != Use::none && !features.insert(name_key(column.name)).second)
      throw InputError("{} has two columns named {}.", csv_.path().string(), column.name);
  }
  leave_out_giveaways();
  require_one_decimal_mark(columns_, csv_);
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
  }
  for (const auto& [use, listed] : names) {
    log_info("  {}{}: {}", use.first == Use::none ? "no feature, " : "", use.second,
             list_some(listed, 100));
  }
  if (names.contains({Use::none, row_count_use}) ||
      names.contains({Use::none, recoded_label_use}) ||
      names.contains({Use::none, file_property_use}))
    log_info(
        "  counts, other codings and properties of files give the label away; --keep restores one");
  return uses;
}

}  // namespace mgc
