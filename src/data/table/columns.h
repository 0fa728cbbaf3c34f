#pragma once

#include <set>

#include "data/table/profile.h"
#include "mgc/data/table.h"

namespace mgc {

struct Column {
  enum class Use { number, boolean, category, none };

  std::string name;
  Use use = Use::none;
  /// What it is taken for, if it is no feature.
  std::string reason;
  ColumnProfile profile;
  RowCounter counter;

  [[nodiscard]] std::vector<std::string> feature_names() const;
  /// Appends the features of the current row.
  void encode(const CsvReader& csv, size_t column, std::vector<float>& values) const;
};

/// What the columns of a table are for. First the user's choices are looked up, then every row is
/// added to the profiles, and then the rest is decided.
class Columns {
 public:
  Columns(const CsvReader& csv, const TableSettings& settings, const std::string& label);

  /// `label` is null for a row that is left out.
  void profile_row(const std::string* label);
  void decide();

  [[nodiscard]] const std::vector<Column>& all() const { return columns_; }
  /// The columns that name a row's track, the best first.
  [[nodiscard]] const std::vector<size_t>& ids() const { return ids_; }
  /// The first column with one of these names, in any letter case and with any punctuation.
  [[nodiscard]] std::optional<size_t> named(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] size_t label() const { return label_; }
  [[nodiscard]] std::optional<size_t> group() const { return group_; }

 private:
  [[nodiscard]] size_t find(const std::string& name, std::string_view flag) const;
  [[nodiscard]] std::set<size_t> find_all(const std::string& list, std::string_view flag) const;
  void find_ids();
  void decide_by_content(size_t index);

  const CsvReader& csv_;
  std::vector<Column> columns_;
  size_t label_;
  std::optional<size_t> group_;
  std::vector<size_t> ids_;
  std::set<size_t> dropped_;
  std::set<size_t> kept_;
  std::set<size_t> categories_;
  DecimalMarks marks_;
};

/// Logs what each column became, and returns the same by name.
Json describe_columns(const Columns& columns);

}  // namespace mgc
