#include "data/table/profile.h"

#include <algorithm>

#include "mgc/audio/decoder.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

void note_mark(MarkUse& use, const TableCell& cell, size_t at) {
  if (use.is_decimal) return;
  const std::string& text = cell.text;
  const size_t first = text.find_first_of("0123456789.,");
  use.is_decimal = text.size() != at + 4 || text.back() == '%' || at == first || at > first + 3 ||
                   text[first] == '0';
  if (!use.first) use.first = {text, cell.line};
}

}  // namespace

TableCell::TableCell(const CsvReader& csv, size_t column)
    : text(csv.cell(column)), line(csv.line()) {
  constexpr std::string_view minus = "\u2212";
  const bool negative = text.starts_with(minus);
  const bool percent = text.ends_with('%');
  std::string_view digits = text;
  digits.remove_prefix(negative ? minus.size() : 0);
  digits.remove_suffix(percent ? 1 : 0);
  number = parse_decimal(trim(digits));
  if (number) *number /= (negative ? -1 : 1) * (percent ? 100 : 1);
}

std::optional<bool> TableCell::boolean() const {
  const std::string word = text.size() <= 5 ? lower(text) : "";
  if (word == "true" || word == "yes") return true;
  return word == "false" || word == "no" ? std::optional(false) : std::nullopt;
}

std::string TableCell::category() const {
  return number ? fmt::format("{}", *number) : name_key(text);
}

void ColumnProfile::add(const TableCell& cell, const std::string& label) {
  const std::string& text = cell.text;
  if (!cell.number && is_missing(text)) {
    ++missing;
    cells.push_back(NAN);
    if (!text.empty() && !first_missing_word) first_missing_word = {text, cell.line};
    return;
  }
  ++filled;
  constexpr double largest = std::numeric_limits<float>::max();
  cells.push_back(cell.number
                      ? static_cast<float>(std::clamp(*cell.number, -largest, largest))
                      : static_cast<float>(std::hash<std::string>()(cell.category()) % (1 << 24)));
  if (cell.number) {
    ++numbers;
    has_fractions = has_fractions || *cell.number != std::floor(*cell.number);
    if (const size_t at = text.find_first_of(".,"); at != std::string::npos)
      note_mark(text[at] == '.' ? point : comma, cell, at);
  } else {
    if (!first_word) first_word = {text, cell.line};
    if (cell.boolean()) ++booleans;
    if (text.contains('.') && has_audio_extension(text)) ++file_names;
    if (std::isdigit(static_cast<unsigned char>(text[text[0] == '(' || text[0] == '-' ? 1 : 0])) !=
        0)
      ++near_numbers;
    words += 1 + static_cast<size_t>(std::ranges::count(text, ' '));
  }
  if (!has_many_values() && values.try_emplace(cell.category(), label).first->second != label)
    mixes_labels = true;
}

}  // namespace mgc
