#include "experiment/results/run_files.h"

#include "experiment/results/fields.h"
#include "experiment/results/per_genre.h"
#include "experiment/scoring.h"
#include "mgc/core/hash.h"
#include "mgc/experiment/sweep.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

constexpr const char* groups_file = "mgc-groups.json";
constexpr int groups_format = 1;

}  // namespace

DatasetSummary DatasetSummary::of(const Dataset& dataset) {
  std::string content;
  for (const Track& track : dataset.tracks)
    content += Json{track.id, track.label, track.group, track.file_hash}.dump();
  DatasetSummary summary{dataset.tracks.size(), hash_text(content)};
  for (const Track& track : dataset.skipped) summary.skipped.push_back({track.id, track.fault});
  return summary;
}

TrackGroups groups_of(const Dataset& dataset, const Relations& relations) {
  TrackGroups groups;
  for (size_t index = 0; const size_t family : relations.families()) {
    if (family != index)
      groups[dataset.tracks[index].id] = groups[dataset.tracks[family].id] = family;
    ++index;
  }
  return groups;
}

void RunFiles::add(Result result, const Evaluation& evaluation) {
  static_cast<Figures&>(result) = evaluation.figures(rules, groups);
  evaluation.add_predictions(predictions, rules, with_conditions ? result.condition : "",
                             result.experiment.head.taxonomy == 0);
  results.results.push_back(std::move(result));
}

void RunFiles::select(const fs::path& folder) {
  std::vector<const Result*> candidates;
  for (const Result& result : results.results) {
    if (result.is_clean()) candidates.push_back(&result);
  }
  add_selection(results, candidates, rules, groups, folder);
}

void RunFiles::write(const fs::path& folder) const {
  std::list<AtomicFile> files;
  const auto stage = [&](const char* name, const std::string& text) {
    files.emplace_back(folder / name).append(std::as_bytes(std::span(text)));
  };
  stage("predictions.csv", predictions);
  stage(per_genre_file, per_genre_csv(results));
  if (!groups.empty() || fs::exists(folder / groups_file))
    stage(groups_file,
          stored_text(folder / groups_file, {{"format", groups_format}, {"groups", groups}}, -1));
  stage("results.json", stored_text(folder / "results.json", results));
  const Lease turn(folder / ".results.lease");  // so that they come from one process
  AtomicFile::commit_together(files);
}

void require_free_for_run(const fs::path& folder) {
  if (is_sweep_folder(folder))
    throw InputError("{} holds a sweep, whose results would be overwritten. Choose another --out.",
                     folder.string());
  const auto are_results = [](const fs::path& file) {
    const Json json = read_json(file, stored_json_limit);
    const Json format = json.value("format", Json());
    return format.is_number() && format <= results_format && json.contains("results") &&
           json.contains(Json::json_pointer("/environment/mgc"));
  };
  require_replaceable(folder / "results.json", {"a file of results", are_results});
  require_replaceable(folder / "predictions.csv",
                      {"a file of predictions", begins_like("track,label,layer,repeat,fold,")});
  require_replaceable_per_genre(folder);
}

Results read_results(const fs::path& folder) {
  const fs::path path = folder / "results.json";
  if (!fs::exists(path))
    throw InputError("{} is not a finished run: it has no results.json.", folder.string());
  return parse_results(read_json(path, stored_json_limit), path.string());
}

TrackGroups read_groups(const fs::path& run) {
  const fs::path path = run / groups_file;
  if (!fs::exists(path)) return {};
  const Json json = read_json(path, stored_json_limit);
  return interpret_json(path.string(), [&] {
    require_format(json.at("format"), groups_format, path.string());
    return json.at("groups").get<TrackGroups>();
  });
}

}  // namespace mgc
