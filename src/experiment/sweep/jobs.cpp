#include "experiment/sweep/jobs.h"

#include <algorithm>
#include <set>

#include "mgc/core/hash.h"
#include "mgc/core/text.h"
#include "mgc/experiment/model_filter.h"

namespace mgc {
namespace {

std::string make_name(const Experiment& experiment, const std::string& words,
                      const std::string& key) {
  return file_name_from(last_name_of(model_of(experiment)) + words) + "-" + key;
}

}  // namespace

std::string model_of(const Experiment& experiment) {
  return experiment.reads_audio() ? canonical_model_name(experiment.features.model) : table_model;
}

std::string features_name(const Experiment& experiment) {
  return make_name(experiment, "", cache_key(experiment, Stage::features));
}

fs::path job_folder(const Experiment& experiment, const Json& head_options) {
  const std::string keys =
      cache_key(experiment, Stage::features) + cache_key(experiment, Stage::head, head_options);
  return fs::path("jobs") /
         make_name(experiment,
                   fmt::format("-layer-{}-{}-seed-{}", experiment.features.layers,
                               experiment.head.name, experiment.protocol.seed),
                   hash_text(keys).substr(0, 12));
}

std::string title_of(const Job& job) {
  const auto& [data, features, head, protocol, name] = job.experiment;
  const bool has_layers = job.experiment.reads_audio() && !is_built_in(features);
  return fmt::format("{}{}, head {}, split {}, seed {}{}{}", name,
                     has_layers ? ", layer " + features.layers : "", head.name, protocol.split,
                     protocol.seed, head.augment == "none" ? "" : ", augment " + head.augment,
                     head.fuse == "none" ? "" : ", fuse " + head.fuse);
}

Subject subject_of(const Job& job) {
  return {job.experiment, model_of(job.experiment), job.experiment.features.layers, {}, job.folder};
}

std::vector<Chain> select_chains(const std::vector<Experiment>& experiments,
                                 const std::string& only) {
  ModelFilter filter(only);
  std::vector<Chain> chains;
  std::map<std::string, size_t> positions;
  for (const Experiment& experiment : experiments) {
    if (!filter.accepts(experiment.name, model_of(experiment))) continue;
    const std::string key =
        cache_key(experiment, Stage::data) + cache_key(experiment, Stage::features);
    if (positions.emplace(key, chains.size()).second) chains.emplace_back();
    chains[positions[key]].push_back(&experiment);
  }
  filter.require_all_matched("the sweep");
  return chains;
}

std::vector<Experiment> by_layer(const Experiment& experiment,
                                 const std::vector<Layer>& available) {
  std::set<std::pair<bool, std::vector<Layer>>> sets;  // those that are joined come last
  std::vector<std::string> unresolved;
  for (const std::string& item : split(experiment.features.layers, ',')) {
    try {
      std::set<Layer> known(available.begin(), available.end());
      for (const std::string& name : available.empty() ? split(item, '+') : Row())
        known.insert(Layer::parse(name));
      for (const auto& set : select_layer_sets(item, {known.begin(), known.end()}, ""))
        sets.emplace(set.size() > 1, set);
    } catch (const InputError&) {
      unresolved.emplace_back(trim(item));
    }
  }
  std::vector<Experiment> each;
  for (const auto& [is_joint, set] : sets)
    each.emplace_back(experiment).features.layers = name_of(set);
  for (const std::string& item : unresolved) each.emplace_back(experiment).features.layers = item;
  return each;
}

}  // namespace mgc
