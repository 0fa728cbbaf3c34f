#include "mgc/experiment/results.h"

#include "mgc/core/hash.h"
#include "mgc/core/text.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

constexpr const char* groups_file = "mgc-groups.json";

}  // namespace

TrackGroups groups_of(const Dataset& dataset, const Relations& relations) {
  TrackGroups groups;
  for (size_t index = 0; const size_t family : relations.families()) {
    if (family != index)
      groups[dataset.tracks[index].id] = groups[dataset.tracks[family].id] = family;
    ++index;
  }
  return groups;
}

Json describe_relations(const Dataset& dataset, const Relations& relations) {
  Json kept = Json::object();
  for (const auto& [evidence, count] : relations.kept())
    kept[name_of(evidence)] = {{"sets", count.sets}, {"tracks", count.tracks}};
  return {{"grouped", !dataset.is_ungrouped},
          {"kept", kept},
          {"without_artist", relations.anonymous()},
          {"audio_compared", dataset.tracks.front().audio.repeats.has_value()}};
}

TrackGroups read_groups(const fs::path& run) {
  const fs::path path = run / groups_file;
  if (!fs::exists(path)) return {};
  const Json json = read_json(path);
  return interpret_json(path.string(), [&] {
    require_format(json.at("format"), results_format, path.string());
    return json.at("groups").get<TrackGroups>();
  });
}

Results::Results(Json facts, std::vector<Rule> rules, bool with_conditions, TrackGroups groups)
    : json_(std::move(facts)),
      rules_(std::move(rules)),
      with_conditions_(with_conditions),
      groups_(std::move(groups)) {
  json_["format"] = results_format;
  json_["results"] = Json::array();
}

void Results::add(Json description, const Evaluation& evaluation) {
  description.update(evaluation.metrics(rules_, groups_));
  // Its predictions are among the others'.
  if (is_selection(description)) return json_["results"].push_back(std::move(description));
  if (predictions_.empty())
    predictions_ =
        evaluation.prediction_header(rules_, with_conditions_ ? Row{"condition"} : Row());
  predictions_ += evaluation.prediction_lines(
      rules_, with_conditions_ ? Row{plain_text(description.at("condition"))} : Row());
  json_["results"].push_back(std::move(description));
}

void Results::write(const fs::path& folder) const {
  const FileLock lock(folder / ".lock");  // so that the two files come from one process
  write_file(folder / "predictions.csv", predictions_);
  if (!groups_.empty() || fs::exists(folder / groups_file))
    write_file(folder / groups_file,
               to_text({{"format", results_format}, {"groups", groups_}}, -1));
  write_json(folder / "results.json", json_);
}

void Results::require_replaceable(const fs::path& folder) {
  const auto are_results = [](const fs::path& file) {
    const Json json = read_json(file);
    return json.value("format", Json()) == results_format && json.contains("results") &&
           json.contains(Json::json_pointer("/environment/mgc"));
  };
  mgc::require_replaceable(folder / "results.json", {"a file of results", are_results});
  mgc::require_replaceable(
      folder / "predictions.csv",
      {"a file of predictions", begins_like("track,label,layer,repeat,fold,")});
}

Json read_results(const fs::path& folder) {
  const fs::path path = folder / "results.json";
  if (!fs::exists(path))
    throw InputError("{} is not a finished run: it has no results.json.", folder.string());
  Json json = read_json(path);
  interpret_json(path.string(),
                 [&] { require_format(json.at("format"), results_format, path.string()); });
  return json;
}

Json describe_dataset(const Dataset& dataset) {
  Json skipped = Json::array();
  for (const Track& track : dataset.skipped)
    skipped.push_back({{"id", track.id}, {"reason", track.fault}});
  std::string content;
  for (const Track& track : dataset.tracks)
    content += Json{track.id, track.label, track.group, track.file_hash}.dump();
  return {{"tracks", dataset.tracks.size()}, {"hash", hash_text(content)}, {"skipped", skipped}};
}

}  // namespace mgc
