#include "data/table/columns.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// The reverse of Column::feature_names.
std::vector<Column> columns_behind(const Json& uses, const std::vector<std::string>& features) {
  std::vector<Column> columns;
  for (const std::string& feature : features) {
    if (uses.value(feature, "category") != "category") {
      columns.push_back(
          {.name = feature,
           .use = uses[feature] == "boolean" ? Column::Use::boolean : Column::Use::number});
      continue;
    }
    size_t mark = feature.find('=');
    while (mark != std::string::npos && uses.value(feature.substr(0, mark), "") != "category")
      mark = feature.find('=', mark + 1);
    if (columns.empty() || columns.back().name != feature.substr(0, mark))
      columns.push_back({.name = feature.substr(0, mark), .use = Column::Use::category});
    columns.back().categories.push_back(name_key(feature.substr(mark + 1)));
  }
  return columns;
}

}  // namespace

NewRows read_new_rows(const fs::path& path, const Json& uses,
                      const std::vector<std::string>& features) {
  std::vector<Column> columns = columns_behind(uses, features);
  Row names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  CsvReader csv(path, {names.begin(), names.end()});
  std::vector<size_t> places(columns.size());
  std::ranges::transform(names, places.begin(), [&](const std::string& name) {
    return csv.find_column(name).value_or(0);
  });
  std::string id;
  for (const auto& [name, use] : uses.items()) {
    if (use == id_column_use && id.empty() && csv.find_column(name)) id = name;
  }
  NewRows rows;
  while (csv.next()) {
    rows.names.push_back(id.empty() || csv.cell(id).empty() ? csv.where() : csv.cell(id));
    for (size_t index = 0; index < columns.size(); ++index) {
      Column& column = columns[index];
      column.encode(csv, places[index], rows.values);
      if (column.use == Column::Use::category) continue;
      const TableCell cell(csv, places[index]);
      column.profile.add(cell, "");
      const bool suits = column.use == Column::Use::number
                             ? cell.number.has_value()
                             : rows.values.back() == 0 || rows.values.back() == 1;
      if (!suits && !is_missing(cell.text))
        throw InputError("{}, column {}: \"{}\" is not a {}.", csv.where(), column.name, cell.text,
                         plain_text(uses[column.name]));
    }
  }
  if (rows.names.empty()) throw InputError("{} has no rows.", path.string());
  require_one_decimal_mark(columns, csv);
  return rows;
}

}  // namespace mgc
