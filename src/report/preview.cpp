#include <fmt/ranges.h>

#include <algorithm>

#include "mgc/core/text.h"
#include "mgc/report/summary.h"
#include "report/table.h"

namespace mgc {

std::string format_preview(const Preview& preview) {
  if (preview.jobs.empty()) return "This shard has no jobs.\n";
  std::vector<const Experiment*> experiments;
  for (const Preview::Entry& job : preview.jobs) experiments.push_back(&job.experiment);
  std::vector<Row> rows{{"state", "name", "layer", "head", "split", "seed"}};
  std::vector<const Setting*> settings = varying_among(experiments);
  std::erase_if(settings, [&](const Setting* setting) {
    return setting->key == "model" || setting->key == "layers" ||
           std::ranges::contains(rows[0], setting->key);
  });
  for (const Setting* setting : settings) rows[0].push_back(setting->key);
  rows[0].insert(rows[0].end(), {"features", "memory"});
  std::map<std::string, size_t> states;
  for (const Preview::Entry& job : preview.jobs) {
    ++states[job.state];
    const ProtocolSettings& protocol = job.experiment.protocol;
    Row& row = rows.emplace_back(Row{job.state, job.name(), job.layer, job.experiment.head.name,
                                     protocol.split, std::to_string(protocol.seed)});
    for (const Setting* setting : settings) row.push_back(plain_text(setting->get(job.experiment)));
    for (const auto& bytes : {job.layer_bytes, job.memory_bytes})
      row.push_back(bytes ? format_bytes(*bytes) : "-");
  }
  Row counts;
  for (const auto& [state, count] : states) counts.push_back(fmt::format("{} {}", count, state));
  return fmt::format(
      "{}\n{}: {}.\n"
      "Further disk: {} at the peak ({} of features, {} of resampled audio, {} of results).\n"
      "Memory: about {}.\n{}",
      align_columns(rows, rows[0].size() - 2), count_of(preview.jobs.size(), "job"),
      fmt::join(counts, ", "), format_bytes(preview.disk()), format_bytes(preview.features),
      format_bytes(preview.audio), format_bytes(preview.results), format_bytes(preview.memory),
      states.contains("blocked") ? "Blocked jobs are not counted in these.\n" : "");
}

}  // namespace mgc
