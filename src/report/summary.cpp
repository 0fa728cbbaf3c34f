#include "mgc/report/summary.h"

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/eval/votes.h"
#include "mgc/io/csv.h"

namespace mgc {
namespace {

std::string format_accuracy(const Json& figures) {
  const Json& accuracy = figures.at("accuracy");
  std::string text = fmt::format("{:.1f}", 100 * accuracy.at("mean").get<double>());
  if (!accuracy.at("std").is_null())
    text += fmt::format(" ± {:.1f}", 100 * accuracy.at("std").get<double>());
  return text;
}

std::string format_title(const Json& entry) {
  std::string title = entry.at("model");
  if (!entry.at("head").is_null()) {
    title += fmt::format(", head {}, split {}, seed {}", entry.at("head").get<std::string>(),
                         entry.at("split").get<std::string>(), entry.at("seed").dump());
  }
  const size_t folds = entry.at("segment").at("accuracy").at("folds").size();
  return fmt::format("{}\nAccuracy in %{}: of segments, then of tracks under each vote\n", title,
                     folds > 1 ? fmt::format(", mean ± std over {} folds", folds) : "");
}

}  // namespace

std::string format_summary(const Json& results) {
  const Json& entries = results.at("results");
  if (entries.empty()) return "";
  std::vector<Row> rows{{"layer", "segment"}};
  for (const Rule& rule : all_rules()) {
    if (entries[0].at("track").contains(rule.name)) rows[0].push_back(rule.name);
  }
  for (const Json& entry : entries) {
    Row row{entry.at("layer").is_null() ? "-" : entry.at("layer"),
            format_accuracy(entry.at("segment"))};
    for (size_t column = 2; column < rows[0].size(); ++column)
      row.push_back(format_accuracy(entry.at("track").at(rows[0][column])));
    rows.push_back(std::move(row));
  }
  std::string text = format_title(entries[0]) + "\n";
  for (const Row& row : rows) {
    text += fmt::format("{:<8}", row[0]);
    for (size_t column = 1; column < row.size(); ++column)
      text += fmt::format("{:>14}", row[column]);
    text += '\n';
  }
  return text;
}

}  // namespace mgc
