#include "experiment/runner.h"

#include "experiment/layer_folds.h"
#include "experiment/scoring.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"

namespace mgc {
namespace {

RelationsSummary summary_of(const Relations& relations, const Dataset& dataset) {
  RelationsSummary summary{!dataset.is_ungrouped,
                           {},
                           relations.anonymous(),
                           dataset.tracks.front().audio.repeats.has_value()};
  for (const auto& [evidence, count] : relations.kept())
    summary.kept.emplace(name_of(evidence), count);
  return summary;
}

// Folds that an earlier run finished with the same features and settings are not trained again.
RunFiles cross_validate(const Job& job, const LabelledFeatures& source, nn::Device device,
                        const fs::path& out) {
  const Stopwatch watch;
  const Relations relations(source.dataset);
  const std::vector<Leak> leaks = relations.count_leaks(*job.split);
  const std::vector<dsp::Degradation>& conditions = job.robustness->conditions();
  RunFiles run{
      {config_of(job.experiment), Environment::of(device), DatasetSummary::of(source.dataset)},
      groups_of(source.dataset, relations),
      !conditions.empty()};
  for (size_t set = 0; set < source.layers.size(); ++set) {
    LayerFolds folds(job, job.trainings[set], source, *source.layers[set], device, out);
    const auto add = [&](Result result) {
      if (job.split->front().test.empty()) return run.results.results.push_back(std::move(result));
      result.relations = summary_of(relations, source.dataset);
      result.environment = run.results.environment;
      for (size_t fold = 0; fold < leaks.size(); ++fold) {
        result.folds[fold].leak = leaks[fold];
        if (!result.is_clean())
          result.folds[fold].validation = run.results.results.back().folds[fold].validation;
      }
      const Evaluation evaluation = score_folds(result, folds.folders());
      run.add(std::move(result), evaluation);
    };
    add(folds.train());
    for (const dsp::Degradation& condition : conditions) add(folds.test_under(condition));
  }
  run.select(out);
  run.results.timings["train_seconds"] = watch.seconds();
  return run;
}

class Runner {
 public:
  Runner(const Plan& plan, std::vector<Job>& jobs, const Workspace& workspace)
      : plan_(plan),
        jobs_(jobs),
        workspace_(workspace),
        keeps_(workspace.scratch.empty()),
        kept_(workspace.store),
        store_(keeps_ ? workspace.store : workspace.scratch) {}

  void run() {
    const std::vector<Layer> layers = pending_layers(jobs_);
    if (plan_.extractor() != nullptr) return run_extracting(*plan_.extractor(), layers);
    for (const Layer layer : layers)
      run_jobs(layer, [&](const Job& /*job*/) { return plan_.corpus().features(); });
  }

 private:
  void run_extracting(Extractor& extractor, const std::vector<Layer>& layers) {
    const ExtractorFacts& facts = extractor.facts();
    Manifest manifest{facts, plan_.dataset()};
    const bool joins = joins_layers(jobs_);
    const bool one_pass = keeps_ || joins || !facts.resumable;
    const FeatureStore earlier = keeps_ ? kept_ : kept_.find(facts.recipe);
    std::vector<Layer> missing = layers;
    std::erase_if(missing, [&](Layer layer) {
      return !keeps_ && earlier.holds_all(facts.recipe, layer, manifest.dataset);
    });
    if (joins && !missing.empty()) missing = layers;  // so that one store has them all
    FeatureStore filled = store_;
    for (const Layer layer : layers) {
      const bool is_missing = std::ranges::binary_search(missing, layer);
      ExtractionRequest request{
          .layers = one_pass ? missing : std::vector{layer},
          .replace_lower_layers = !keeps_,
          .to_be_continued = !one_pass && is_missing && layer != missing.back(),
          .cache = workspace_.cache};
      if (is_missing && (!one_pass || layer == missing.front())) {
        log_info("{}, layer {}", facts.model, list_some(layer_names(request.layers), 30));
        const ExtractionSummary done =
            extract_features(manifest.dataset, extractor, store_, request);
        filled = done.store;
        extract_seconds_ = done.seconds;
      }
      if (one_pass) request.layers = pending_layers(jobs_);
      run_jobs(layer, [&](const Job& job) {
        manifest.layers = job.layers;
        return open_stored_features(
            is_missing ? filled : earlier, manifest,
            [&](const dsp::Degradation& degradation, const Dataset& tracks) {
              return degrade(degradation, tracks, job, request);
            });
      });
    }
  }

  [[nodiscard]] FeatureStore degrade(const dsp::Degradation& degradation, const Dataset& tracks,
                                     const Job& job, const ExtractionRequest& request) const {
    const Json recipe = degraded_recipe(plan_.model().recipe, degradation);
    FeatureStore earlier = degraded_store(kept_, degradation).find(recipe);
    const auto is_held = [&](Layer layer) { return earlier.holds_all(recipe, layer, tracks); };
    if (!keeps_ && std::ranges::all_of(job.layers, is_held)) return earlier;
    return extract_degraded(tracks, *plan_.extractor(), store_, request, degradation);
  }

  // Those whose highest layer this is.
  void run_jobs(Layer layer, const std::function<LabelledFeatures(const Job&)>& open) {
    for (Job& job : jobs_) {
      if (!job.is_pending() || job.layers.back() != layer) continue;
      workspace_.take(job, [&] {
        LabelledFeatures source = open(job);
        if (!job.layer_sets.empty()) job.fusion->join(source, job.layer_sets, store_.folder());
        RunFiles run = cross_validate(job, source, plan_.device(), workspace_.out / job.folder);
        if (plan_.extractor() != nullptr)
          run.results.timings["extract_seconds"] = std::exchange(extract_seconds_, 0);
        return run;
      });
    }
  }

  const Plan& plan_;
  std::vector<Job>& jobs_;
  const Workspace& workspace_;
  bool keeps_;
  FeatureStore kept_;
  /// Where extraction writes.
  FeatureStore store_;
  double extract_seconds_ = 0;
};

}  // namespace

void execute(const Plan& plan, std::vector<Job>& jobs, const Workspace& workspace) {
  Runner(plan, jobs, workspace).run();
}

}  // namespace mgc
