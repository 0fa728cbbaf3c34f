#include <fmt/ranges.h>

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/report/summary.h"
#include "report/table.h"

namespace mgc {
namespace {

std::string size_at(const Json& object, const char* key) {
  return object.contains(key) ? format_bytes(object[key]) : "-";
}

// The head and the split have columns of their own.
Row varying_settings(const Json& jobs) {
  Row keys;
  for (const auto& item : jobs[0].at("settings").items()) {
    const auto differs = [&](const Json& job) {
      return job.at("settings").at(item.key()) != item.value();
    };
    if (item.key() != "head" && item.key() != "split" &&
        std::any_of(jobs.begin(), jobs.end(), differs))
      keys.push_back(item.key());
  }
  return keys;
}

}  // namespace

std::string format_preview(const Json& preview) {
  const Json& jobs = preview.at("jobs");
  if (jobs.empty()) return "This shard has no jobs.\n";
  const Row identity{"state", "name", "layer", "head", "split", "seed"};
  const Row settings = varying_settings(jobs);
  std::vector<Row> rows{identity};
  rows[0].insert(rows[0].end(), settings.begin(), settings.end());
  rows[0].insert(rows[0].end(), {"features", "memory"});
  std::map<std::string, size_t> states;
  for (const Json& job : jobs) {
    ++states[job.at("state")];
    Row& row = rows.emplace_back();
    for (const std::string& key : identity) row.push_back(plain_text(job.at(key)));
    for (const std::string& key : settings) row.push_back(plain_text(job.at("settings").at(key)));
    row.insert(row.end(), {size_at(job, "layer_bytes"), size_at(job, "memory_bytes")});
  }
  Row counts;
  for (const auto& [state, count] : states) counts.push_back(fmt::format("{} {}", count, state));
  const Json& disk = preview.at("disk_bytes");
  return fmt::format(
      "{}\n{}: {}.\n"
      "Further disk: {} at the peak ({} of features, {} of resampled audio, {} of results).\n"
      "Memory: about {}.\n{}",
      align_columns(rows, rows[0].size() - 2), count_of(jobs.size(), "job"),
      fmt::join(counts, ", "), size_at(disk, "total"), size_at(disk, "features"),
      size_at(disk, "audio"), size_at(disk, "results"), size_at(preview, "memory_bytes"),
      states.contains("blocked") ? "Blocked jobs are not counted in these.\n" : "");
}

}  // namespace mgc
