#pragma once
// The keys of results.json and fold.json.

#include "mgc/experiment/results.h"
#include "mgc/settings/setting.h"

namespace mgc {

inline constexpr int results_format = 2;

/// Refuses a later format, and brings an earlier one up to date. `source` is for errors.
Results parse_results(Json json, const std::string& source);

void migrate_from_format_1(Json& results);
// A sweep of format 1 named its folders otherwise, and its features and finished jobs stay in them.
std::string format_1_features_name(const Experiment& experiment);
/// The finished jobs in `out`, by the folders that they would get today.
std::map<fs::path, fs::path> format_1_jobs(const fs::path& out);

void to_json(Json& json, const Subject& subject);
void from_json(const Json& json, Subject& subject);

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings::LayerWeight, layer, weight)

void fields(auto& io, Findings::Search& search) {
  io("chosen", search.chosen);
  io("validation_accuracy", search.validation_accuracy);
  io.optional("validation_roc_auc", search.validation_roc_auc);
}

void fields(auto& io, Findings& findings) {
  io.optional("parameters", findings.parameters);
  io.optional("layer_weights", findings.layer_weights);
  io.optional("search", findings.search);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaxonomyTree, genres, merges, classes)

}  // namespace mgc
