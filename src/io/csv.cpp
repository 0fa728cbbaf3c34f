#include "mgc/io/csv.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "mgc/core/error.h"
#include "mgc/core/handle.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

constexpr uint64_t size_limit = 2'000'000'000;
constexpr uint64_t header_search_bytes = 1'000'000;
constexpr int header_search_rows = 50;
constexpr size_t column_limit = 100'000;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Stops once it has over `most` bytes. zlib passes a file through that is not compressed.
std::string read_unzipped(const fs::path& path, uint64_t most) {
  std::string text;
  text.reserve(std::min(most, InputFile(path).size()));
  const Handle<gzFile_s, gzclose> file(gzopen(path.c_str(), "rbe"));
  if (!file) throw InputError("{} cannot be read.", path.string());
  std::vector<char> piece(1 << 16);
  for (int count = 0;
       text.size() <= most && (count = gzread(file.get(), piece.data(), 1 << 16)) > 0;)
    text.append(piece.data(), static_cast<size_t>(count));
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) throw InputError("{} is cut short or damaged.", path.string());
  return text;
}

std::string read_whole(const fs::path& path) {
  if (InputFile(path).size() <= size_limit) {
    if (std::string text = read_unzipped(path, size_limit); text.size() <= size_limit) return text;
  }
  throw InputError("{} holds over {} of text, the limit for a CSV.", path.string(),
                   format_bytes(size_limit));
}

// Apostrophes are skipped so that a cell that starts with one also survives the round trip.
bool looks_like_formula(std::string_view cell) {
  const size_t first = cell.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(cell[first]) != std::string_view::npos;
}

bool is_empty(const Row& row, size_t from = 0) {
  return std::all_of(row.begin() + static_cast<ptrdiff_t>(std::min(from, row.size())), row.end(),
                     [](const std::string& cell) { return cell.empty(); });
}

}  // namespace

CsvReader::CsvReader(Content content)
    : path_(std::move(content.path)), text_(std::move(content.text)) {
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
}

CsvReader::CsvReader(const fs::path& path, const std::vector<Heading>& required)
    : CsvReader(Content{path, read_whole(path)}) {
  if (!is_utf8(text_) || text_.contains('\0')) {
    throw InputError("{} is not UTF-8 text. Save it as \"CSV UTF-8\".", path.string());
  }
  if (!required.empty() && !find_header(required)) {
    Row names;
    for (const Heading& heading : required) names.push_back(heading.names.front());
    throw InputError("{} has no header with the column{} {} in its first {} rows.", path.string(),
                     names.size() > 1 ? "s" : "", fmt::join(names, " and "), header_search_rows);
  }
}

std::optional<size_t> CsvReader::header_line(const fs::path& path,
                                             const std::vector<Heading>& required) {
  CsvReader start(Content{path, read_unzipped(path, header_search_bytes)});
  return start.find_header(required) ? std::optional(start.line_) : std::nullopt;
}

bool CsvReader::find_header(const std::vector<Heading>& required) {
  for (const char separator : {',', ';', '\t', '|'}) {
    separator_ = separator;
    position_ = 0;
    next_line_ = 1;
    above_header_.clear();
    for (int rows = 0; rows < header_search_rows && read_row(); ++rows) {
      columns_.clear();
      for (size_t column = 0; column < row_.size(); ++column) {
        if (!row_[column].empty()) columns_.emplace(name_key(row_[column]), column);
      }
      const auto present = [&](const Heading& heading) {
        return std::ranges::any_of(heading.names,
                                   [&](auto& name) { return columns_.contains(name_key(name)); });
      };
      // A lone word is a title, even if a column has that name.
      if (std::all_of(required.begin(), required.end(), present) &&
          std::ranges::count(row_, "") + 1 < std::ssize(row_)) {
        header_ = row_;
        first_row_ = position_;
        first_line_ = next_line_;
        return true;
      }
      if (!is_empty(row_)) above_header_ = row_;
    }
  }
  return false;
}

void CsvReader::read_cell(std::string& cell) {
  cell.clear();
  while (position_ < text_.size() && text_[position_] == ' ') ++position_;
  if (position_ < text_.size() && text_[position_] == '"') {
    open_quote_ = true;
    while (open_quote_ && ++position_ < text_.size()) {
      const char letter = text_[position_];
      // A doubled quote stands for itself, and a single one closes the cell.
      if (letter == '"') open_quote_ = text_[++position_] == '"';
      if (open_quote_) cell += letter;
      if (letter == '\n') ++next_line_;
    }
  }
  const size_t begin = position_;
  while (position_ < text_.size() && text_[position_] != separator_ && text_[position_] != '\n' &&
         text_[position_] != '\r') {
    ++position_;
  }
  cell.append(text_, begin, position_ - begin);
  if (const std::string_view trimmed = trim(cell); trimmed.size() != cell.size()) {
    cell = std::string(trimmed);
  }
  if (cell.starts_with('\'') && looks_like_formula(cell)) cell.erase(0, 1);
}

bool CsvReader::read_row() {
  if (position_ >= text_.size()) return false;
  line_ = next_line_++;
  open_quote_ = false;
  size_t cells = 0;
  do {
    if (cells == column_limit) throw InputError("{} has over {} columns.", where(), column_limit);
    if (cells == row_.size()) row_.emplace_back();
    read_cell(row_[cells++]);
  } while (position_ < text_.size() &&
           text_[std::exchange(position_, position_ + 1)] == separator_);
  if (position_ < text_.size() && text_.compare(position_ - 1, 2, "\r\n") == 0) ++position_;
  row_.resize(cells);
  return true;
}

bool CsvReader::next() {
  while (read_row()) {
    if (open_quote_) throw InputError("{}: a quote is opened and never closed.", where());
    // Files that were joined end to end repeat their header.
    if (is_empty(row_) || row_ == header_) continue;
    if (!header_.empty() && !allows_long_rows_ && !is_empty(row_, header_.size())) {
      throw InputError(
          "{} has {} cells, and the header has {}. Put quotes around a cell that holds "
          "'{}'.",
          where(), row_.size(), header_.size(), separator_);
    }
    return true;
  }
  return false;
}

void CsvReader::rewind() {
  position_ = first_row_;
  next_line_ = first_line_;
}

std::optional<size_t> CsvReader::find_column(const Heading& heading) const {
  for (const std::string& name : heading.names) {
    const auto [first, end] = columns_.equal_range(name_key(name));
    if (first == end) continue;
    if (std::next(first) != end)
      throw InputError("{} has two columns named {}.", path_.string(), name);
    return first->second;
  }
  return std::nullopt;
}

const std::string& CsvReader::cell(size_t column) const {
  static const std::string nothing;
  return column < row_.size() ? row_[column] : nothing;
}

const std::string& CsvReader::cell(const Heading& heading) const {
  return cell(find_column(heading).value_or(row_.size()));
}

const std::string& CsvReader::filled_cell(const Heading& heading) const {
  const std::string& found = cell(heading);
  if (found.empty()) throw InputError("{} has no {}.", where(), heading.names.front());
  return found;
}

std::string CsvReader::given_cell(const Heading& heading) const {
  const std::string& found = cell(heading);
  return is_missing(found) ? "" : found;
}

std::vector<Line> read_lines(const fs::path& path) {
  CsvReader csv(path, {});
  csv.separator_ = '\0';  // which no text holds
  std::vector<Line> lines;
  while (csv.next()) {
    if (!csv.cell(0).starts_with('#')) lines.push_back({csv.cell(0), csv.where()});
  }
  return lines;
}

bool is_missing(std::string_view cell) {
  static const std::set<std::string> marks{"?", "#n/a", "<na>", "n/a", "na", "nan", "none", "null"};
  return cell.empty() || (cell.size() <= 4 && marks.contains(lower(cell)));
}

bool is_missing_label(std::string_view cell) {
  return is_missing(cell) && lower(cell) != "none";
}

std::optional<double> parse_decimal(std::string_view cell) {
  std::optional<double> value = parse_number<double>(cell);
  if (!value && cell.find_first_of("+,") != std::string_view::npos) {
    std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
    std::replace(text.begin(), text.end(), ',', '.');
    value = parse_number<double>(text);
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<double> CsvReader::try_number(size_t column) const {
  return parse_decimal(cell(column));
}

double CsvReader::number(size_t column) const {
  const std::optional<double> value = try_number(column);
  if (!value) {
    throw InputError("{}, column {}: \"{}\" is not a number.", where(),
                     column < header_.size() ? header_[column] : std::to_string(column + 1),
                     cell(column));
  }
  return *value;
}

std::string CsvReader::where() const {
  return fmt::format("{}, line {}", path_.string(), line_);
}

std::string csv_line(const Row& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const bool quoted = cell.find_first_of(",;\t\"\r\n") != std::string::npos;
    if (quoted) line += '"';
    if (looks_like_formula(cell)) line += '\'';
    for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
    if (quoted) line += '"';
  }
  return line + '\n';
}

}  // namespace mgc
