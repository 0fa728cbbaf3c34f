#include "experiment/sweep/folder.h"

#include "experiment/results/fields.h"
#include "experiment/results/per_genre.h"
#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

constexpr int notes_format = 1;

// A damaged file counts as missing, and so is made again. One from a newer mgc is refused.
std::optional<Json> read_if_whole(const fs::path& path, int format) {
  if (!fs::exists(path)) return std::nullopt;
  Json json;
  try {
    json = read_json(path, stored_json_limit);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (!json["format"].is_number_integer()) return std::nullopt;
  require_format(json["format"], format, path.string());
  return json;
}

// The file only saves time, so one that cannot be used counts as empty.
std::map<std::string, AudioFacts> read_audio_facts(const fs::path& path) try {
  const Json json = read_if_whole(path, notes_format).value();
  return json.at("decoding") == decoding_version ? json.at("files") : Json::object();
} catch (const std::exception&) {
  return {};
}

void require_free_for_sweep(const fs::path& out) {
  for (const char* name : {"results.json", "results.csv"}) {
    if (fs::exists(out / name) && !is_sweep_folder(out)) {
      throw InputError("{} is not a sweep's, and would be overwritten. Choose another --out.",
                       (out / name).string());
    }
  }
  read_if_whole(out / "results.json", results_format);
  // Both are gathered anew, so one that is cut short is no loss.
  require_replaceable(out / "results.json",
                      {"a sweep's results", begins_like(R"(\{\s*("config"|"?$))")});
  require_replaceable(out / "results.csv",
                      {"a sweep's results", begins_like("name,model,layer,paper_layer,")});
  require_replaceable_per_genre(out);
}

}  // namespace

bool is_sweep_folder(const fs::path& folder) {
  return fs::exists(notes_in(folder));
}

SweepFolder::SweepFolder(Sweep sweep) : sweep_(std::move(sweep)) {
  if (sweep_.experiments.empty()) throw InputError("the sweep has no experiments.");
  if (sweep_.features.empty()) sweep_.features = sweep_.out / "features";
  std::map<std::string, bool> is_audio;
  Chain all;
  for (Experiment& experiment : sweep_.experiments) {
    const std::string path = experiment.data.path;
    if (is_audio.emplace(path, experiment.reads_audio()).first->second != experiment.reads_audio())
      throw InputError(
          "the model `table` reads --data as a table of features, so no other model can join its "
          "sweep.");
    if (!experiment.reads_audio() && fs::is_directory(path))
      throw InputError("the model `table` needs a CSV file, and {} is a folder.", path);
    if (experiment.name.empty()) experiment.name = model_of(experiment);
    all.push_back(&(experiment = resolve(experiment)));
  }
  select_chains(sweep_.experiments,
                sweep_.only);  // a wrong --only is refused before the audio is read
  require_free_for_sweep(sweep_.out);
  std::map<std::string, Corpus> listed;
  for (Experiment& experiment : sweep_.experiments) {
    Corpus& corpus =
        listed.try_emplace(cache_key(experiment, Stage::data), experiment).first->second;
    corpus.suit(experiment);  // which may change its key
    Corpus& own = corpora_.try_emplace(cache_key(experiment, Stage::data), corpus).first->second;
    static_cast<void>(own.robustness(experiment).copies(experiment.head.augment));
  }
  for (auto& [key, corpus] : corpora_)
    corpus.screen(read_audio_facts(notes_in(sweep_.out) / "audio.json"));
  std::ranges::copy_if(varying_among(all), std::back_inserter(distinguishing_),
                       &Setting::is_shared);
  earlier_jobs_ = format_1_jobs(sweep_.out);
}

Corpus& SweepFolder::corpus_of(const Experiment& experiment) {
  return corpora_.try_emplace(cache_key(experiment, Stage::data), experiment).first->second;
}

void SweepFolder::note_audio() const {
  Json files = Json::object();
  for (const auto& [key, corpus] : corpora_) {
    if (!corpus.features().layers.empty()) continue;
    for (const Track& track : corpus.dataset().tracks) files[track.file_hash] = track.audio;
  }
  write_json(notes_in(sweep_.out) / "audio.json",
             {{"format", notes_format}, {"decoding", decoding_version}, {"files", files}});
}

std::string SweepFolder::name_features(const Experiment& experiment) const {
  std::string earlier = format_1_features_name(experiment);
  if (fs::exists(sweep_.features / earlier) ||
      fs::exists(notes_in(sweep_.out) / (earlier + ".json")))
    return earlier;
  return features_name(experiment);
}

void SweepFolder::note_layers(const PlannedChain& chain) const {
  if (!chain.plan) return;
  write_json(notes_in(sweep_.out) / (chain.name + ".json"),
             {{"format", notes_format}, {"layers", chain.plan->model().layers}});
}

std::vector<Layer> SweepFolder::noted_layers(const Experiment& experiment) const {
  const auto note =
      read_if_whole(notes_in(sweep_.out) / (name_features(experiment) + ".json"), notes_format);
  return note.value_or(Json::object()).value("layers", std::vector<Layer>());
}

std::vector<Job> SweepFolder::jobs_of(const Chain& chain,
                                      const std::vector<Layer>& available) const {
  std::vector<Job> jobs;
  std::set<fs::path> seen;
  for (const Experiment* experiment : chain) {
    Json own;
    for (const Setting* setting : distinguishing_) own.push_back(setting->get(*experiment));
    const Json options = find_head(experiment->head).options;
    for (Experiment& one : by_layer(*experiment, available)) {
      fs::path folder = job_folder(one, options);
      if (!own.empty()) folder += fmt::format("-{:.6}", hash_text(to_text(own)));
      if (earlier_jobs_.contains(folder)) folder = earlier_jobs_.at(folder);
      if (seen.insert(folder).second) jobs.push_back({std::move(one), folder});
    }
  }
  return jobs;
}

bool SweepFolder::has_results(const Chain& chain) {
  return std::ranges::any_of(jobs_of(chain, noted_layers(*chain[0])),
                             [&](const Job& job) { return finished(job).has_value(); });
}

PlannedChain SweepFolder::plan(const Chain& chain, nn::Device device, Download download) {
  const Experiment& first = *chain[0];
  PlannedChain planned{name_features(first)};
  try {
    planned.plan = std::make_unique<Plan>(corpus_of(first), first, device, "", download);
  } catch (const std::exception& error) {
    // What finished earlier stands, even if the model has gone since.
    planned.jobs = jobs_of(chain, noted_layers(first));
    for (Job& job : planned.jobs) {
      job.finished = finished(job).has_value();
      if (!job.finished) job.fault = Fault::of(error);
    }
    if (std::ranges::any_of(planned.jobs, &Job::finished)) {
      log_warning("the finished jobs of {} stand, but cannot be checked against its weights: {}",
                  first.name, message_of(error));
    }
    return planned;
  }
  planned.jobs = jobs_of(chain, planned.plan->model().layers);
  for (Job& job : planned.jobs) {
    try {
      planned.plan->check(job);
      const State state = state_of(job);
      job.finished = state == State::finished;
      if (state == State::stale) planned.stale.push_back(&job);
    } catch (const InputError& error) {
      job.fault = Fault::of(error);
    }
  }
  return planned;
}

JobInputs SweepFolder::inputs_of(const Experiment& experiment) {
  Corpus& corpus = corpus_of(experiment);
  const Dataset& dataset = corpus.dataset();
  std::string& hash = data_hashes_[{cache_key(experiment, Stage::data), experiment.protocol.split}];
  if (hash.empty()) {
    std::string content = hash_split_files(experiment.protocol.split);
    if (dataset.task() == Task::tagging) content += "multi-label";
    if (dataset.is_ungrouped) content += "ungrouped";
    for (const Track& track : dataset.all_tracks()) {
      content += Json{track.id, track.label, track.group, track.partition, track.file_hash}.dump();
      for (const Bond& bond : track.bonds) content += bond.text;
    }
    hash = hash_text(content);
  }
  JobInputs inputs{hash};
  for (const dsp::Degradation& condition : corpus.robustness(experiment).conditions())
    inputs.conditions.insert(degradation_id(condition));
  return inputs;
}

std::optional<Results> SweepFolder::finished(const Job& job) {
  const fs::path path = sweep_.out / job.folder / "results.json";
  std::optional<Json> json = read_if_whole(path, results_format);
  if (!json) return std::nullopt;
  Results run = parse_results(std::move(*json), path);
  const JobInputs wanted = inputs_of(job.experiment);
  if (!run.job || run.results.empty() || run.job->data != wanted.data ||
      !std::ranges::includes(run.job->conditions, wanted.conditions))
    return std::nullopt;
  return run;
}

SweepFolder::State SweepFolder::state_of(const Job& job) {
  const std::optional<Results> run = finished(job);
  if (!run) return State::unfinished;
  const bool standardises = job.trainings.front().preparation() == Preparation::standardise;
  const bool is_current =
      run->job->inputs == job.inputs && run->results[0].is_standardised == standardises;
  return is_current || job.inputs.empty() ? State::finished : State::stale;
}

void SweepFolder::finish(const Job& job, RunFiles run) {
  run.results.job = inputs_of(job.experiment);
  run.results.job->inputs = job.inputs;
  run.write(sweep_.out / job.folder);
}

fs::path SweepFolder::error_file(const Job& job) const {
  return sweep_.out / job.folder / "error.txt";
}

void SweepFolder::reopen(const Job& job, State state) const {
  // Results on other data are never gathered, so they can stay until new ones replace them.
  if (state != State::unfinished) fs::remove(sweep_.out / job.folder / "results.json");
  std::error_code not_a_folder;
  fs::remove(error_file(job), not_a_folder);
}

void SweepFolder::fail(const Job& job) {
  reopen(job, finished(job) ? State::stale : State::unfinished);
  write_file(error_file(job), job.fault->message + "\n");
}

}  // namespace mgc
