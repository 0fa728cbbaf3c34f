#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mgc/io/file.h"

namespace mgc {

using Row = std::vector<std::string>;

struct Line {
  std::string text;
  /// "FILE, line N"
  std::string where;
};

/// A column by the names that it goes by. The first that a header has counts.
struct Heading {
  Heading(const char* name) : names{name} {}             // NOLINT(google-explicit-constructor)
  Heading(std::string name) : names{std::move(name)} {}  // NOLINT(google-explicit-constructor)
  explicit Heading(Row names) : names(std::move(names)) {}

  Row names;
};

/// Reads UTF-8 CSV of up to 2 GB, plain or gzipped, as spreadsheets save it: with commas,
/// semicolons, tabs or bars, any line ending, a byte-order mark, empty rows, and titles above the
/// header. Cells are trimmed, and column names match by their `name_key`.
class CsvReader {
 public:
  /// The header is the first row that has all the `required` columns; with it, the separator is
  /// found too. With none required, the file has no header and uses commas.
  CsvReader(const fs::path& path, const std::vector<Heading>& required);

  /// The line in which the constructor would find such a header, if any.
  static std::optional<size_t> header_line(const fs::path& path,
                                           const std::vector<Heading>& required);
  static bool has_header(const fs::path& path, const std::vector<Heading>& required) {
    return header_line(path, required).has_value();
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] const Row& header() const { return header_; }
  [[nodiscard]] const Row& row_above_header() const { return above_header_; }
  [[nodiscard]] std::optional<size_t> find_column(const Heading& heading) const;

  /// Moves to the next row that holds anything.
  bool next();
  /// For a file whose last column runs on into further cells.
  void allow_long_rows() { allows_long_rows_ = true; }
  /// Goes back to before the first row.
  void rewind();
  [[nodiscard]] size_t cells() const { return row_.size(); }
  /// Empty past the end of a short row.
  [[nodiscard]] const std::string& cell(size_t column) const;
  [[nodiscard]] const std::string& cell(const Heading& heading) const;
  /// An error when the cell is empty.
  [[nodiscard]] const std::string& filled_cell(const Heading& heading) const;
  /// Empty also where the cell says that it is missing.
  [[nodiscard]] std::string given_cell(const Heading& heading) const;
  [[nodiscard]] std::optional<double> try_number(size_t column) const;
  /// An error when the cell is not one.
  [[nodiscard]] double number(size_t column) const;
  [[nodiscard]] size_t line() const { return line_; }
  /// "FILE, line N", for errors about the current row.
  [[nodiscard]] std::string where() const;

 private:
  friend std::vector<Line> read_lines(const fs::path& path);

  struct Content {
    fs::path path;
    std::string text;
  };

  explicit CsvReader(Content content);
  bool find_header(const std::vector<Heading>& required);
  bool read_row();
  void read_cell(std::string& cell);

  fs::path path_;
  std::string text_;
  char separator_ = ',';
  size_t position_ = 0;
  size_t first_row_ = 0;
  size_t first_line_ = 1;
  size_t line_ = 0;
  size_t next_line_ = 1;
  bool open_quote_ = false;
  bool allows_long_rows_ = false;
  Row header_;
  std::unordered_multimap<std::string, size_t> columns_;  // by name_key
  Row above_header_;
  Row row_;
};

/// The lines of a text file, read as a CSV's are. They are trimmed, and empty ones and those that
/// start with # are left out.
std::vector<Line> read_lines(const fs::path& path);

/// Whether a cell is empty, or says so as R, pandas, Weka and spreadsheets do.
bool is_missing(std::string_view cell);
/// The same for a label, where "none" is a class like any other.
bool is_missing_label(std::string_view cell);

/// A finite number, with a decimal point or comma.
std::optional<double> parse_decimal(std::string_view cell);

/// One line of CSV. A cell that a spreadsheet would run as a formula gets a leading apostrophe,
/// which CsvReader takes off again.
std::string csv_line(const Row& cells);

}  // namespace mgc
