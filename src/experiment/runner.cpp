#include "experiment/runner.h"

#include "experiment/ahead.h"
#include "experiment/layer_folds.h"
#include "experiment/scoring.h"
#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/features/resident.h"
#include "mgc/nn/gpu.h"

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

// Whether the job's heads need nothing but one model's clean rows on the GPU, and so can train
// beside others.
bool shares_gpu(const Job& job, nn::Device device) {
  return !device.is_cpu() && std::ranges::all_of(job.trainings, &TrainingPlan::reads_stored_rows) &&
         job.robustness->conditions().empty() && job.fusion->provenance().empty();
}

// Each holds this many `bytes` more, as does the host.
size_t layers_at_once(const Job& job, uint64_t bytes, nn::Device device) {
  const uint64_t room = std::min(memory_limit(), nn::free_memory(device)) / 4 * 3;
  return std::min(heads_in_stack / job.split->size(), room / bytes);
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
  std::vector<LayerFolds> layers;
  for (size_t set = 0; set < source.layers.size(); ++set)
    layers.emplace_back(job, job.trainings[set], source, *source.layers[set], device, out);
  const size_t at_once = layers.size() > 1 && shares_gpu(job, device)
                             ? layers_at_once(job, source.layers[0]->size().bytes(), device)
                             : 1;
  Ahead<Result> trained(layers.size(), at_once, [&](size_t set) { return layers[set].train(); });
  for (size_t set = 0; set < layers.size(); ++set) {
    const LayerFolds& folds = layers[set];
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
    add(trained.take(set));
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
    if (Extractor* extractor = plan_.extractor()) {
      if (!workspace_.keeps_frames) run_pooled(*extractor);
      return run_extracting(*extractor, pending_layers(jobs_));
    }
    run_jobs(
        ending_at(pending_layers(jobs_)),
        [&](const Job& /*job*/) { return plan_.corpus().features(); }, store_);
  }

 private:
  // Pooled features are small, so they are always kept.
  void run_pooled(Extractor& extractor) {
    const ExtractorFacts& facts = extractor.facts();
    Manifest manifest{facts, plan_.dataset()};
    const FeatureStore earlier = kept_.find(facts.recipe);
    const PooledPass pass = plan_pooled_pass(jobs_, [&](Layer layer) {
      return earlier.holds_all(facts.recipe, layer, manifest.dataset);
    });
    if (pass.jobs.empty()) return;
    const FeatureStore filled = extract(manifest, kept_, pass);
    std::vector<Job*> due = ending_at(pass.layers);
    std::erase_if(due, [&](const Job* job) { return !std::ranges::contains(pass.jobs, job); });
    run_jobs(
        due,
        [&](const Job& job) {
          manifest.layers = job.layers;
          return open_stored_features(
              filled, manifest, job.experiment.head.pooled_pieces(),
              [&](const dsp::Degradation& degradation, const Dataset& tracks) {
                return extract_degraded(tracks, extractor, kept_, pass, degradation);
              });
        },
        kept_);
  }

  FeatureStore extract(const Manifest& manifest, const FeatureStore& store,
                       const ExtractionRequest& request) {
    log_info("{}, layer {}", manifest.model, list_some(layer_names(request.layers), 30));
    const ExtractionSummary done =
        extract_features(manifest.dataset, *plan_.extractor(), store, request);
    extract_seconds_ = done.seconds;
    return done.store;
  }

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
    if (!one_pass) run_resident(extractor, missing);
    FeatureStore filled = store_;
    for (const Layer layer : pending_layers(jobs_)) {
      const bool is_missing = std::ranges::binary_search(missing, layer);
      ExtractionRequest request{
          .layers = one_pass ? missing : std::vector{layer},
          .replace_lower_layers = !keeps_,
          .to_be_continued = !one_pass && is_missing && layer != missing.back(),
          .cache = workspace_.cache};
      if (is_missing && (!one_pass || layer == missing.front()))
        filled = extract(manifest, store_, request);
      if (one_pass) request.layers = pending_layers(jobs_);
      run_jobs(
          ending_at({layer}),
          [&](const Job& job) {
            manifest.layers = job.layers;
            return open_stored_features(
                is_missing ? filled : earlier, manifest, /*pieces=*/0,
                [&](const dsp::Degradation& degradation, const Dataset& tracks) {
                  return degrade(degradation, tracks, job, request);
                });
          },
          store_);
    }
  }

  // Runs the jobs of as many of the `missing` layers as it can with no trip through the disk, and
  // removes those layers. Each pass starts from the audio, which is quicker than a stored layer.
  void run_resident(Extractor& extractor, std::vector<Layer>& missing) {
    const nn::Device device = plan_.device();
    const auto needs_store = [](const Job& job) {
      return job.is_pending() && (!job.robustness->all(job.experiment.head.augment).empty() ||
                                  !job.fusion->provenance().empty());
    };
    if (device.is_cpu() || std::ranges::any_of(jobs_, needs_store)) return;
    const uint64_t bytes = plan_.bytes(plan_.model().layers[0]);
    while (!missing.empty()) {
      const Stopwatch watch;
      // The rest is for the encoder's activations, and then for the heads.
      const auto count = std::min<int64_t>(
          std::ssize(missing), static_cast<int64_t>(nn::free_memory(device) / 5 * 3 / bytes));
      if (count == 0) return;
      Manifest manifest{extractor.facts(), plan_.dataset()};
      manifest.layers.assign(missing.begin(), missing.begin() + count);
      log_info("{}, layer {}", manifest.model, list_some(layer_names(manifest.layers), 30));
      const std::map<Layer, Features> layers =
          extract_onto(device, manifest, extractor, workspace_.cache);
      if (layers.empty()) return;
      extract_seconds_ = watch.seconds();
      run_jobs(
          ending_at(manifest.layers),
          [&](const Job& job) {
            LabelledFeatures source{manifest, manifest.dataset, {layers.at(job.layers.back())}};
            source.provenance.layers = job.layers;
            return source;
          },
          store_, bytes);
      missing.erase(missing.begin(), missing.begin() + count);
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

  // The pending jobs whose highest layer is one of these.
  [[nodiscard]] std::vector<Job*> ending_at(const std::vector<Layer>& layers) const {
    std::vector<Job*> due;
    for (const Layer layer : layers) {
      for (Job& job : jobs_) {
        if (job.is_pending() && job.layers.back() == layer) due.push_back(&job);
      }
    }
    return due;
  }

  // What the jobs fuse is stored `beside`. `resident_bytes` is the size of a layer that is on the
  // GPU already.
  void run_jobs(const std::vector<Job*>& due,
                const std::function<LabelledFeatures(const Job&)>& open, const FeatureStore& beside,
                uint64_t resident_bytes = 0) {
    size_t at_once = resident_bytes > 0 ? due.size() : 1;
    for (const Job* job : due) {
      if (at_once > 1)
        at_once = shares_gpu(*job, plan_.device())
                      ? std::min(at_once, layers_at_once(*job, resident_bytes, plan_.device()))
                      : 1;
    }
    Ahead<RunFiles> runs(due.size(), at_once, [&](size_t index) {
      const Job& job = *due[index];
      LabelledFeatures source = open(job);
      if (!job.layer_sets.empty())
        job.fusion->join(source, job.layer_sets, job.experiment.head.pooled_pieces(),
                         beside.folder());
      return cross_validate(job, source, plan_.device(), workspace_.out / job.folder);
    });
    for (size_t index = 0; index < due.size(); ++index) {
      workspace_.take(*due[index], [&] {
        RunFiles run = runs.take(index);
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
