#include "data/table/profile.h"

#include <algorithm>
#include <set>

#include "mgc/audio/decoder.h"
#include "mgc/core/text.h"

namespace mgc {

bool is_missing(const std::string& cell) {
  static const std::set<std::string> words{"#n/a", "<na>", "n/a", "na", "nan", "none", "null"};
  return cell.empty() || (cell.size() <= 4 && words.contains(lower(cell)));
}

std::optional<bool> parse_boolean(const std::string& cell) {
  const std::string word = cell.size() <= 5 ? lower(cell) : "";
  if (word == "true" || word == "yes") return true;
  return word == "false" || word == "no" ? std::optional(false) : std::nullopt;
}

std::string category_of(const CsvReader& csv, size_t column) {
  const std::optional<double> number = csv.try_number(column);
  return number ? fmt::format("{}", *number) : lower(csv.cell(column));
}

void ColumnProfile::add(const CsvReader& csv, size_t column, const std::string& label) {
  const std::string& cell = csv.cell(column);
  if (is_missing(cell)) {
    ++missing;
    if (!cell.empty() && !first_missing_word) first_missing_word = {cell, csv.line()};
    return;
  }
  ++filled;
  if (const std::optional<double> number = csv.try_number(column)) {
    ++numbers;
    has_fractions = has_fractions || *number != std::floor(*number);
  } else {
    if (!first_word) first_word = {cell, csv.line()};
    if (parse_boolean(cell)) ++booleans;
    if (cell.find('.') != std::string::npos && has_audio_extension(cell)) ++file_names;
    words += 1 + static_cast<size_t>(std::ranges::count(cell, ' '));
  }
  if (has_many_values()) return;
  if (values.try_emplace(category_of(csv, column), label).first->second != label)
    mixes_labels = true;
}

void RowCounter::add(std::optional<double> number) {
  whole_ = whole_ && number && *number == std::floor(*number);
  if (!number || !whole_) return;
  rising_ = rising_ && *number > most_;
  least_ = std::min(least_, *number);
  most_ = std::max(most_, *number);
  sum_ += *number;
  ++count_;
}

bool RowCounter::counts_rows() const {
  const bool shuffled = most_ - least_ + 1 == count_ && 2 * sum_ == count_ * (least_ + most_);
  return whole_ && count_ >= 10 && (rising_ || shuffled);
}

void DecimalMarks::add(const CsvReader& csv, size_t column) {
  const std::string& cell = csv.cell(column);
  const size_t at = cell.find_first_of(".,");
  if (at == std::string::npos) return;
  Mark& mark = cell[at] == '.' ? point_ : comma_;
  if (mark.is_decimal) return;
  const size_t first = cell.find_first_not_of("+-");
  mark.is_decimal = cell.size() != at + 4 || at == first || at > first + 3 || cell[first] == '0';
  if (mark.first_doubt.empty())
    mark.first_doubt =
        fmt::format("{}, column {}: \"{}\"", csv.where(), csv.header()[column], cell);
}

void DecimalMarks::require_unambiguous(const CsvReader& csv) const {
  const auto refuse_if_doubtful = [](const Mark& mark, bool other_is_decimal) {
    if (mark.is_decimal || mark.first_doubt.empty() || !other_is_decimal) return;
    throw InputError(
        "{} could have a decimal mark or a separator of thousands. Save the table without "
        "separators of thousands, and with one decimal mark.",
        mark.first_doubt);
  };
  refuse_if_doubtful(comma_, point_.is_decimal || csv.separator() == ',');
  refuse_if_doubtful(point_, !comma_.first_doubt.empty());
}

}  // namespace mgc
