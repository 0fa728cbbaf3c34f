#pragma once

#include <set>

#include "data/column_names.h"
#include "data/table/profile.h"
#include "mgc/data/table.h"

namespace mgc {

struct Column {
  enum class Use { number, boolean, category, none };

  std::string name;
  Meaning meaning = Meaning::none;
  Use use = Use::none;
  /// What it is taken for, if it is no feature.
  std::string reason;
  ColumnProfile profile;
  /// A category's values, one for each of its features.
  Row categories;

  [[nodiscard]] std::vector<std::string> feature_names() const;
  /// Appends its features for the current row of `csv`, in which it is at `index`.
  void encode(const CsvReader& csv, size_t index, std::vector<float>& values) const;
};

/// What the columns of a table are for. First the user's choices are looked up, then every row is
/// added to the profiles, and then the rest is decided.
class Columns {
 public:
  Columns(const CsvReader& csv, const DataSettings& settings, const std::string& label);

  void profile_row(const std::string& label);
  void decide();

  [[nodiscard]] const std::vector<Column>& all() const { return columns_; }
  /// The columns that name a row's track, the best first.
  [[nodiscard]] const std::vector<size_t>& ids() const { return ids_; }
  [[nodiscard]] std::optional<size_t> first_with(Meaning meaning) const;
  [[nodiscard]] BondColumns bonds() const;
  [[nodiscard]] size_t label() const { return label_; }
  [[nodiscard]] std::optional<size_t> group() const { return group_; }

 private:
  [[nodiscard]] size_t find(const std::string& name, std::string_view flag) const;
  [[nodiscard]] std::set<size_t> find_all(const std::string& list, std::string_view flag) const;
  void find_ids();
  [[nodiscard]] bool is_chosen(size_t index) const {
    return kept_.contains(index) || categories_.contains(index);
  }
  /// Why a column is no feature whatever its cells are, or nothing.
  [[nodiscard]] std::string reason_to_leave(size_t index) const;
  void decide_by_content(size_t index);
  void leave_out_giveaways();

  const CsvReader& csv_;
  std::vector<Column> columns_;
  size_t label_;
  std::optional<size_t> group_;
  std::vector<size_t> ids_;
  std::set<size_t> dropped_;
  std::set<size_t> kept_;
  std::set<size_t> categories_;
  std::map<std::string, int> label_numbers_;
  std::vector<int> labels_;  // row by row
};

inline const std::string id_column_use = "the track's id";

/// Refuses a table in which 1,234 or 1.234 could be a thousand and more.
void require_one_decimal_mark(const std::vector<Column>& columns, const CsvReader& csv);

/// Logs what each column became, and returns the same by name.
Json describe_columns(const Columns& columns);

}  // namespace mgc
