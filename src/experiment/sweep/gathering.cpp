// From the jobs' results to the files at the top of a sweep's folder.

#include <fstream>

#include "experiment/results/per_genre.h"
#include "experiment/scoring.h"
#include "experiment/sweep/folder.h"
#include "mgc/core/log.h"

namespace mgc {
namespace {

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
  for (const fs::path& file : fs::directory_iterator(notes_in(out))) {
    if (file.extension() == ".json") files.insert(file.string());
  }
  return to_text(files, -1);
}

std::string tidy_csv(const std::vector<Result>& results,
                     const std::vector<const Setting*>& further) {
  Row header{"name", "model", "layer", "paper_layer", "head", "split", "seed", "condition"};
  std::map<std::string, const Setting*> settings;
  for (const Setting& setting : all_settings()) {
    const auto has_it = [&](const Result& result) { return setting.applies_to(result.experiment); };
    if ((!setting.is_shared() || std::ranges::contains(further, &setting)) &&
        setting.key != "layers" && !std::ranges::contains(header, setting.key) &&
        std::ranges::any_of(results, has_it))
      settings[setting.key] = &setting;
  }
  for (const auto& [key, setting] : settings) header.push_back(key);
  header.insert(header.end(), {"rule", "fold", "accuracy", "macro_f1", "weighted_f1"});
  const bool has_tags = std::ranges::any_of(results, &Result::is_ranked_by_auc);
  if (has_tags) header.insert(header.end(), {"roc_auc", "average_precision"});
  std::string text = csv_line(header);
  for (const Result& result : results) {
    const Experiment& experiment = result.experiment;
    Row common{result.name(),
               result.model,
               result.layer,
               plain_text(result.paper_layer),
               experiment.head.name,
               experiment.protocol.split,
               std::to_string(experiment.protocol.seed),
               result.condition};
    for (const auto& [key, setting] : settings)
      common.push_back(plain_text(setting->get(experiment)));
    const auto add = [&](const std::string& rule, const Scores& scores) {
      for (size_t fold = 0; fold < scores.accuracy.folds.size(); ++fold) {
        Row row = common;
        row.insert(row.end(), {rule, std::to_string(fold + 1)});
        for (const Summary* metric : {&scores.accuracy, &scores.macro_f1, &scores.weighted_f1})
          row.push_back(plain_text(metric->folds.at(fold)));
        // They go by the mean probabilities.
        if (rule == "sum" && result.tagging) {
          for (const auto& area : {result.tagging->roc_auc, result.tagging->average_precision}) {
            if (area && area->folds.size() == scores.accuracy.folds.size())
              row.push_back(plain_text(area->folds[fold]));
          }
        }
        row.resize(header.size());
        text += csv_line(row);
      }
    };
    if (result.segment) add("segment", *result.segment);
    for (const Rule& rule : all_rules()) add(rule.name, result.track.at(rule.name));
  }
  return text;
}

}  // namespace

void SweepFolder::gather_job(const Job& job, const std::vector<Layer>& available, Results& all) {
  Subject subject = subject_of(job);
  for (const Layer layer : available) {
    if (layer.name() == subject.layer) subject.paper_layer = paper_number(layer, available);
  }
  std::optional<Results> run = finished(job);
  if (!run) {
    std::string error;
    std::getline(std::ifstream(error_file(job)), error, '\0');  // which may go at any moment
    return all.unfinished.push_back({subject, std::string(trim(error))});
  }
  Row conditions{"clean"};
  for (const dsp::Degradation& condition :
       corpus_of(job.experiment).robustness(job.experiment).conditions())
    conditions.push_back(condition.name());
  for (const std::string& condition : conditions) {
    const auto found = std::ranges::find(run->results, condition, &Result::condition);
    if (found == run->results.end())
      throw InputError("{} has no result under {}. Delete that folder.",
                       (sweep_.out / job.folder).string(), condition);
    Result& result = all.results.emplace_back(*found);
    static_cast<Subject&>(result) = subject;
    for (FoldResult& fold : result.folds) fold.folder = job.folder / fold.folder;
  }
}

// One for each dataset, split, training size and seed, once all its jobs are finished. In a probe,
// each model has its own.
void SweepFolder::add_selections(Results& all) {
  const auto contest_of = [&](const Subject& subject) {
    return Json{draw_of(subject.experiment), subject.experiment.protocol.seed,
                all.is_probe ? Json{subject.name(), subject.model} : Json()};
  };
  std::vector<Json> order;
  std::map<Json, std::vector<const Result*>> candidates;
  for (const Result& result : all.results) {
    if (!result.is_clean()) continue;
    const Json contest = contest_of(result);
    if (!candidates.contains(contest)) order.push_back(contest);
    candidates[contest].push_back(&result);
  }
  for (const UnfinishedJob& job : all.unfinished) std::erase(order, contest_of(job));
  for (const Json& contest : order) {
    const std::string data = cache_key(candidates[contest][0]->experiment, Stage::data);
    const Dataset& dataset = corpora_.at(data).dataset();
    if (!groups_.contains(data)) groups_[data] = groups_of(dataset, Relations(dataset));
    add_selection(all, candidates[contest], all_rules(), groups_[data], sweep_.out);
  }
}

// Another process may finish a job and gather it while this one writes what it saw before. So
// whoever writes looks again afterwards, and the last to write has seen all.
Results SweepFolder::gather(nn::Device device) {
  const FileLock lock(sweep_.out / ".lock");
  for (;;) {
    const std::string before = state_of_jobs(sweep_.out);
    Results all{.config = sweep_.config,
                .environment = Environment::of(device),
                .dataset = DatasetSummary::of(corpus_of(sweep_.experiments[0]).dataset()),
                .is_sweep = true,
                .is_probe = sweep_.is_probe};
    all.read_config();
    std::set<std::pair<std::string, fs::path>> seen;
    for (const Experiment& experiment : sweep_.experiments) {
      const std::vector<Layer> available = noted_layers(experiment);
      for (const Job& job : jobs_of({&experiment}, available)) {
        if (seen.emplace(experiment.name, job.folder).second) gather_job(job, available, all);
      }
    }
    try {
      add_selections(all);
    } catch (const InputError& error) {
      log_warning("nothing is selected: {}", error.what());
    }
    write_json(sweep_.out / "results.json", all, -1);  // indentation would triple its size
    write_file(sweep_.out / "results.csv", tidy_csv(all.results, distinguishing_));
    write_file(sweep_.out / per_genre_file, per_genre_csv(all));
    if (state_of_jobs(sweep_.out) == before) return all;
  }
}

size_t SweepFolder::count_other_jobs(const Results& gathered) const {
  std::set<fs::path> others(fs::directory_iterator(sweep_.out / "jobs"), {});
  for (const Result& result : gathered.results) others.erase(sweep_.out / result.run);
  return std::ranges::count_if(others, [](auto& job) { return fs::exists(job / "results.json"); });
}

}  // namespace mgc
