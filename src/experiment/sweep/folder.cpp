#include "experiment/sweep/folder.h"

#include <fstream>
#include <set>

#include "experiment/scoring.h"
#include "experiment/sweep/tidy_csv.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

// A damaged file counts as missing, and so is made again. One from a newer mgc is refused.
std::optional<Json> read_if_whole(const fs::path& path) {
  if (!fs::exists(path)) return std::nullopt;
  Json json;
  try {
    json = read_json(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (!json["format"].is_number_integer()) return std::nullopt;
  require_format(json["format"], results_format, path.string());
  return json;
}

Json make_entry(const Job& job, const Json& run, const std::string& condition) {
  const Json& entries = run.at("results");
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Json& one) {
    return one.at("condition") == condition;
  });
  Json entry = entries.at(static_cast<size_t>(found - entries.begin()));
  entry.update(job.describe());
  entry["condition"] = condition;
  entry.update({{"features", run.at("features")}, {"environment", run.at("environment")}});
  for (Json& fold : entry.at("folds"))
    fold["folder"] = (job.folder() / fold.at("folder").get<std::string>()).string();
  return entry;
}

// One for each split and seed, once all its jobs are finished.
void add_selections(Json& results, const TrackGroups& groups, const fs::path& out) {
  std::map<Json, std::vector<const Json*>> candidates;
  for (Json& entry : results.at("results")) {
    if (!is_clean(entry)) continue;
    add_validation_if_absent(entry, out);
    candidates[Json{entry.at("split"), entry.at("seed")}].push_back(&entry);
  }
  for (const Json& job : results.at("unfinished"))
    candidates.erase(Json{job.at("split"), job.at("seed")});
  std::vector<Json> selections;
  for (const auto& [key, entries] : candidates) {
    Json entry = select_on_validation(entries, all_rules());
    if (entry.is_null()) continue;
    const Evaluation evaluation = score_folds(entry, out);
    entry.update(evaluation.metrics(all_rules(), groups));
    entry.update({{"name", "selected"}, {"paper_layer", nullptr}});
    selections.push_back(std::move(entry));
  }
  std::ranges::move(selections, std::back_inserter(results["results"]));
}

// Changes when a job ends or is taken back, and when a model's layers are noted.
std::string state_of_jobs(const fs::path& out) {
  std::set<std::string> files;
  std::error_code absent;
  const auto note = [&](const fs::path& file) {
    if (const auto time = fs::last_write_time(file, absent); !absent)
      files.insert(fmt::format("{} {}", file.string(), time.time_since_epoch().count()));
  };
  for (const fs::path& job : fs::directory_iterator(out / "jobs")) {
    note(job / "results.json");
    note(job / "error.txt");
  }
  for (const fs::path& file : fs::directory_iterator(SweepFolder::notes(out))) {
    if (file.extension() == ".json") files.insert(file.string());
  }
  return to_text(files, -1);
}

Json paper_layer(const Job& job, const std::vector<Layer>& available) {
  for (const Layer layer : available) {
    if (layer.name() != job.layer) continue;
    if (const std::optional<int> number = paper_number(layer, available)) return *number;
  }
  return nullptr;
}

}  // namespace

bool is_sweep_folder(const fs::path& folder) {
  return fs::exists(SweepFolder::notes(folder));
}

SweepData SweepFolder::open_data(const Sweep& sweep, SweepInput input) {
  const fs::path& out = sweep.out;
  for (const char* name : {"results.json", "results.csv"}) {
    if (fs::exists(out / name) && !is_sweep_folder(out)) {
      throw InputError("{} is not a sweep's, and would be overwritten. Choose another --out.",
                       (out / name).string());
    }
  }
  read_if_whole(out / "results.json");
  // Both are gathered anew, so one that is cut short is no loss.
  require_replaceable(out / "results.json",
                      {"a sweep's results", begins_like(R"(\{\s*("config"|"?$))")});
  require_replaceable(out / "results.csv",
                      {"a sweep's results", begins_like("name,model,layer,paper_layer,")});
  return {std::move(input), sweep.skip_bad, notes(out) / "audio.json"};
}

std::optional<Json> SweepFolder::finished(const Job& job) const {
  std::optional<Json> run = read_if_whole(sweep_.out / job.folder() / "results.json");
  if (!run || (*run)["job"]["data"] != data_.identity(job.variant->training)) return std::nullopt;
  const Json& tested = (*run)["job"]["conditions"];
  const auto is_tested = [&](const std::string& id) {
    return std::count(tested.begin(), tested.end(), id) > 0;
  };
  return std::ranges::all_of(condition_ids(), is_tested) ? run : std::nullopt;
}

std::set<std::string> SweepFolder::condition_ids() const {
  std::set<std::string> ids;
  for (const dsp::Degradation& condition : robustness().conditions())
    ids.insert(degradation_id(condition));
  return ids;
}

bool SweepFolder::is_current(const Job& job, const std::string& inputs) const {
  std::optional<Json> run = finished(job);
  return run && (*run)["job"]["inputs"] == inputs;
}

void SweepFolder::finish(const Job& job, Results results, const std::string& inputs) const {
  results.set_fact("job", {{"data", data_.identity(job.variant->training)},
                           {"inputs", inputs},
                           {"conditions", condition_ids()}});
  results.write(sweep_.out / job.folder());
}

fs::path SweepFolder::error_file(const Job& job) const {
  return sweep_.out / job.folder() / "error.txt";
}

void SweepFolder::withdraw_if_stale(const Job& job, const std::string& inputs) const {
  if (std::optional<Json> run = finished(job); run && (*run)["job"]["inputs"] != inputs)
    reopen(job);
}

void SweepFolder::reopen(const Job& job) const {
  // Results on other data are never gathered, so they can stay until new ones replace them.
  if (finished(job)) fs::remove(sweep_.out / job.folder() / "results.json");
  std::error_code not_a_folder;
  fs::remove(error_file(job), not_a_folder);
}

void SweepFolder::fail(const Job& job, const std::string& message) const {
  reopen(job);
  write_file(error_file(job), message + "\n");
}

void SweepFolder::note_layers(const Chain& chain, const std::vector<Layer>& layers) const {
  write_json(notes(sweep_.out) / (chain.id + ".json"),
             {{"format", results_format}, {"layers", layer_names(layers)}});
}

std::vector<Layer> SweepFolder::noted_layers(const std::string& chain) const {
  std::vector<Layer> layers;
  if (std::optional<Json> note = read_if_whole(notes(sweep_.out) / (chain + ".json"))) {
    for (const Json& name : (*note)["layers"])
      layers.push_back(Layer::parse(name.get<std::string>()));
  }
  return layers;
}

size_t SweepFolder::count_other_jobs(const Json& gathered) const {
  std::set<fs::path> own;
  for (const Json& entry : gathered.at("results"))
    own.insert(sweep_.out / plain_text(entry.at("run")));
  return static_cast<size_t>(
      std::ranges::count_if(fs::directory_iterator(sweep_.out / "jobs"), [&](auto& job) {
        return !own.contains(job.path()) && fs::exists(job.path() / "results.json");
      }));
}

// Another process may finish a job and gather it while this one writes what it saw before. So
// whoever writes looks again afterwards, and the last to write has seen all.
Json SweepFolder::gather(nn::Device device) const {
  const FileLock lock(sweep_.out / ".lock");
  for (;;) {
    const std::string before = state_of_jobs(sweep_.out);
    Json results = gather_once(device);
    if (state_of_jobs(sweep_.out) == before) return results;
  }
}

Json SweepFolder::gather_once(nn::Device device) const {
  Json results{{"format", results_format},
               {"config", sweep_.config},
               {"environment", describe_environment(device)},
               {"dataset", describe_dataset(data_.dataset())},
               {"results", Json::array()},
               {"unfinished", Json::array()}};
  std::vector<std::string> conditions{"clean"};
  for (const dsp::Degradation& condition : robustness().conditions())
    conditions.push_back(condition.name());
  std::set<std::pair<std::string, fs::path>> seen;
  for (const Variant& variant : sweep_.variants) {
    const std::vector<Layer> available = noted_layers(chain_id(variant));
    for (const Job& job : jobs_of(variant, available)) {
      if (!seen.emplace(variant.name, job.folder()).second) continue;
      const std::optional<Json> run = finished(job);
      for (const std::string& condition :
           std::span(conditions).first(run ? conditions.size() : 1)) {
        Json entry = !run ? job.describe()
                          : interpret_json((sweep_.out / job.folder() / "results.json").string(),
                                           [&] { return make_entry(job, *run, condition); });
        entry["paper_layer"] = paper_layer(job, available);
        // Another process may remove it at any moment.
        if (std::string error; !run && std::getline(std::ifstream(error_file(job)), error, '\0'))
          entry["error"] = trim(error);
        results[run ? "results" : "unfinished"].push_back(std::move(entry));
      }
    }
  }
  write_file(sweep_.out / "results.csv", tidy_csv(results["results"]));
  try {
    add_selections(results, data_.groups(), sweep_.out);
  } catch (const InputError& error) {
    log_warning("nothing is selected: {}", error.what());
  }
  // Without indentation, which would triple its size.
  write_file(sweep_.out / "results.json", to_text(results, -1));
  return results;
}

}  // namespace mgc
