#pragma once

#include <cmath>
#include <map>

#include "mgc/io/csv.h"

namespace mgc {

/// One cell of the current row.
struct TableCell {
  TableCell(const CsvReader& csv, size_t column);

  const std::string& text;
  size_t line;
  /// 45% is 0.45.
  std::optional<double> number;

  [[nodiscard]] std::optional<bool> boolean() const;
  /// One spelling for each value: 4 is 4.0, and Major is major.
  [[nodiscard]] std::string category() const;
};

struct CellExample {
  std::string text;
  size_t line = 0;
};

/// How a column's numbers use the point, or the comma.
struct MarkUse {
  std::optional<CellExample> first;
  /// Whether some number can only have it as its decimal mark, unlike 1,234.
  bool is_decimal = false;
};

/// What the cells of one column hold.
struct ColumnProfile {
  /// The most distinct values to keep.
  size_t value_limit = 0;

  size_t filled = 0;
  size_t missing = 0;
  size_t numbers = 0;
  size_t booleans = 0;
  size_t file_names = 0;
  /// Text such as 3:45, (6.7) or 120 bpm.
  size_t near_numbers = 0;
  size_t words = 0;
  bool has_fractions = false;
  MarkUse point;
  MarkUse comma;
  std::optional<CellExample> first_word;
  /// Such as "NA".
  std::optional<CellExample> first_missing_word;
  /// Each distinct value, with the label of its first row. It stops at one past the limit.
  std::map<std::string, std::string> values;
  /// Whether some value stands under two labels.
  bool mixes_labels = false;
  /// Row by row: the number, a hash of the text, or NaN where it is missing.
  std::vector<float> cells;

  void add(const TableCell& cell, const std::string& label);
  [[nodiscard]] bool has_many_values() const { return values.size() > value_limit; }
  [[nodiscard]] bool is_numeric() const { return 2 * numbers > filled; }
  [[nodiscard]] bool is_measured() const { return is_numeric() && has_fractions; }
};

}  // namespace mgc
