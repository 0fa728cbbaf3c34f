#pragma once

#include <cmath>
#include <map>

#include "mgc/io/csv.h"

namespace mgc {

/// Whether a cell is empty, or says so as R, pandas and spreadsheets do.
bool is_missing(const std::string& cell);
std::optional<bool> parse_boolean(const std::string& cell);
/// One spelling for each value of a category: 4 is 4.0, and Major is major.
std::string category_of(const CsvReader& csv, size_t column);

struct CellExample {
  std::string text;
  size_t line = 0;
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
  size_t words = 0;
  bool has_fractions = false;
  std::optional<CellExample> first_word;
  /// Such as "NA".
  std::optional<CellExample> first_missing_word;
  /// Each distinct value, with the label of its first row. It stops at one past the limit.
  std::map<std::string, std::string> values;
  /// Whether some value stands under two labels.
  bool mixes_labels = false;

  void add(const CsvReader& csv, size_t column, const std::string& label);
  [[nodiscard]] bool has_many_values() const { return values.size() > value_limit; }
  [[nodiscard]] bool is_numeric() const { return 2 * numbers > filled; }
};

/// Tells whether a column only counts the rows, in their present order or an earlier one.
class RowCounter {
 public:
  void add(std::optional<double> number);
  [[nodiscard]] bool counts_rows() const;

 private:
  bool whole_ = true;
  bool rising_ = true;
  double count_ = 0;
  double sum_ = 0;
  double least_ = HUGE_VAL;
  double most_ = -HUGE_VAL;
};

/// Refuses a table in which 1,234 or 1.234 could be a thousand and more.
class DecimalMarks {
 public:
  /// For a cell that reads as a number.
  void add(const CsvReader& csv, size_t column);
  void require_unambiguous(const CsvReader& csv) const;

 private:
  struct Mark {
    /// Whether some number can only have this as its decimal mark.
    bool is_decimal = false;
    std::string first_doubt;
  };
  Mark point_;
  Mark comma_;
};

}  // namespace mgc
