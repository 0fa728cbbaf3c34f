// All that is known of format 1 of the results.

#include "experiment/results/fields.h"
#include "experiment/sweep/jobs.h"
#include "mgc/core/hash.h"

namespace mgc {
namespace {

constexpr size_t name_digits = 10;

// An entry's own `settings` or `head_settings` are resolved. The rest stand in the config, but for
// those of stored features.
void add_settings(Json& entry, Json config, Provenance features) {
  features.model = entry.at("model");
  if (config.value("groups", "").empty()) config.erase("groups");
  if (!config.contains("data")) config["data"] = config.value("features", "");
  if (features.is_from_audio()) {
    const Json made = config_of({.features = features.settings()});
    for (const char* key : {"window", "clip", "ast_first_window"})
      config.emplace(key, made.at(key));
    config["resampler"] = made.at("resampler");
  }
  config["split"] = entry.at("split");
  const bool is_sweep = entry.contains("settings");
  Json& settings = entry["settings"] = Json(entry.at(is_sweep ? "settings" : "head_settings"));
  for (const Setting& setting : all_settings()) {
    if ((!is_sweep || setting.is_shared()) && setting.key != "model" &&
        config.contains(setting.key))
      settings.emplace(setting.key, config[setting.key]);
  }
}

// From all folds together, since each one's is not known.
void add_majority_baseline(Json& entry) {
  Json& baseline = entry["majority_baseline"] = {{"std", nullptr}, {"folds", Json::array()}};
  int64_t most = 0;
  int64_t all = 0;
  for (const auto& [genre, scores] : entry.at("track").front().at("per_genre").items()) {
    const int64_t support = scores.at("support");
    if (support > most) baseline["genre"] = genre;
    most = std::max(most, support);
    all += support;
  }
  baseline["mean"] = static_cast<double>(most) / static_cast<double>(all);
}

}  // namespace

void migrate_from_format_1(Json& results) {
  const Json& config = results.at("config");
  const Provenance features = results.value("features", Provenance());
  for (Json& entry : results.at("results")) {
    if (entry.at("track").empty()) continue;  // which is refused later
    add_majority_baseline(entry);
    if (!entry.at("head").is_null() && !entry.contains("selected"))
      add_settings(entry, config, features);
  }
  if (!results.contains("unfinished")) return;
  for (Json& job : results["unfinished"]) add_settings(job, config, features);
}

std::string format_1_features_name(const Experiment& experiment) {
  const FeatureSettings& features = experiment.features;
  Json settings{{"precision", features.precision},
                {"resampler", features.resampler},
                {"window", features.window},
                {"ast_first_window", features.ast_first_window}};
  if (features.clip > 0) settings["clip"] = features.clip;
  if (features.max_seconds > 0) settings["max_seconds"] = features.max_seconds;
  const std::string model = model_of(experiment);
  return fmt::format("{}-{}", file_name_from(fs::path(model).filename().string()),
                     hash_text(model + " " + settings.dump()).substr(0, name_digits));
}

std::map<fs::path, fs::path> format_1_jobs(const fs::path& out) {
  std::map<fs::path, fs::path> jobs;
  std::error_code none;
  for (const fs::path& folder : fs::directory_iterator(out / "jobs", none)) {
    const std::string name = folder.filename();
    if (name.size() - name.rfind('-') != name_digits + 1) continue;
    try {
      const Results run = read_results(folder);
      Experiment experiment = experiment_from(run.config, name);
      if (!experiment.reads_audio()) experiment.features.layers = "final";
      if (!run.results.empty())
        jobs[job_folder(experiment, run.results[0].head_options)] = fs::path("jobs") / name;
    } catch (const InputError&) {
      continue;  // it is unfinished or damaged, and so is run again
    }
  }
  return jobs;
}

}  // namespace mgc
