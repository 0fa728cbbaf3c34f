#include "experiment/sweep/tidy_csv.h"

#include "mgc/eval/votes.h"
#include "mgc/io/csv.h"

namespace mgc {

std::string tidy_csv(const Json& entries) {
  const Row identity{"name", "model", "layer", "paper_layer", "head", "split", "seed", "condition"};
  const Row metrics{"accuracy", "macro_f1", "weighted_f1"};
  Row settings;
  if (!entries.empty()) {
    for (const auto& [key, value] : entries[0].at("settings").items()) {
      if (std::ranges::count(identity, key) == 0) settings.push_back(key);
    }
  }
  Row header;
  for (const Row& part : {identity, settings, Row{"rule", "fold"}, metrics})
    header.insert(header.end(), part.begin(), part.end());
  std::string text = csv_line(header);
  for (const Json& entry : entries) {
    Row common;
    for (const std::string& key : identity) common.push_back(plain_text(entry.at(key)));
    for (const std::string& key : settings)
      common.push_back(plain_text(entry.at("settings").at(key)));
    const auto add = [&](const std::string& rule, const Json& figures) {
      for (size_t fold = 0; fold < figures.at("accuracy").at("folds").size(); ++fold) {
        Row row = common;
        row.insert(row.end(), {rule, std::to_string(fold + 1)});
        for (const std::string& metric : metrics)
          row.push_back(plain_text(figures.at(metric).at("folds").at(fold)));
        text += csv_line(row);
      }
    };
    if (!entry.at("segment").at("accuracy").is_null()) add("segment", entry.at("segment"));
    for (const Rule& rule : all_rules()) add(rule.name, entry.at("track").at(rule.name));
  }
  return text;
}

}  // namespace mgc
