#include <algorithm>
#include <future>

#include "experiment/sweep/shards.h"
#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"
#include "mgc/features/extraction.h"
#include "mgc/io/lease.h"

namespace mgc {
namespace {

template <typename Error>
bool is_a(const std::exception_ptr& fault) {
  try {
    std::rethrow_exception(fault);
  } catch (const std::exception& error) {
    return dynamic_cast<const Error*>(&error) != nullptr;
  }
}

class SweepRun {
 public:
  // `share` is this device's part of the shard.
  SweepRun(const Sweep& sweep, SweepData& data, nn::Device device, Shard share)
      : sweep_(sweep), table_(data.table()), folder_(sweep, data), device_(device) {
    chains_ = take_shard(take_shard(select_chains(sweep.variants, sweep.only), sweep.shard), share);
    withdraw_stale_results_of_others(data);
    // Every model is opened first, so that what cannot run shows in the first minutes.
    for (const Chain& chain : chains_)
      admit(plans_.emplace_back(plan_chain(chain, data, folder_, device, Download::if_missing)));
  }

  SweepOutcome run() {
    log_plan();
    gather();
    const auto has_work = [](const ChainPlan& plan) { return !plan.pending_layers().empty(); };
    if (std::ranges::count_if(plans_, has_work) > 1) cache_.emplace(sweep_.features);
    for (ChainPlan& plan : plans_) run_chain(plan);
    Json results = folder_.gather(device_);
    if (const size_t others = folder_.count_other_jobs(results);
        others > 0 && sweep_.shard.count == 1) {
      log_info(
          "{} also keeps {} of other settings or data; the command that made them gathers them "
          "again",
          sweep_.out.string(), count_of(others, "finished job"));
    }
    return {std::move(results), std::move(failures_)};
  }

 private:
  // The models that this process leaves to others are gathered too, so their weights must not have
  // changed.
  void withdraw_stale_results_of_others(SweepData& data) {
    for (const Chain& chain : select_chains(sweep_.variants, "")) {
      const auto is_finished = [&](const Job& job) { return folder_.finished(job).has_value(); };
      if (std::ranges::count(chains_, chain.id, &Chain::id) > 0 ||
          std::ranges::none_of(chain.jobs(folder_.noted_layers(chain.id)), is_finished))
        continue;
      for (const PlannedJob& planned :
           plan_chain(chain, data, folder_, device_, Download::settings).jobs) {
        if (!planned.finished) folder_.withdraw_if_stale(planned.job, planned.inputs);
      }
    }
  }

  void admit(ChainPlan& plan) {
    if (plan.corpus != nullptr) folder_.note_layers(*plan.chain, plan.facts.layers);
    for (PlannedJob& planned : plan.jobs) {
      if (planned.fault) fail(planned, planned.fault);
      if (!planned.is_pending()) continue;
      folder_.withdraw_if_stale(planned.job, planned.inputs);
      ++pending_;
    }
  }

  void log_plan() const {
    size_t jobs = 0;
    for (const ChainPlan& plan : plans_) jobs += plan.jobs.size();
    const Shard shard = sweep_.shard;
    log_info("{}{}: {} finished, {} to run{}",
             shard.count > 1 ? fmt::format("shard {}/{} has ", shard.index, shard.count) : "",
             count_of(jobs, "job"), jobs - pending_ - failures_.size(), pending_,
             failures_.empty() ? "" : fmt::format(", {} that cannot run", failures_.size()));
    if (!plans_.empty()) return;
    log_warning(
        "each model goes to one shard and one device, and none is left for this one{}",
        shard.from_slurm ? ". If the array's tasks are sweeps of their own, give --shard 0/1" : "");
  }

  void run_chain(ChainPlan& plan) {
    const std::string& id = plan.chain->id;
    const FeatureStore kept = store_of(plan, true);
    const FeatureStore scratch = store_of(plan, false);
    if (plan.corpus == nullptr || (plan.pending_layers().empty() && !fs::exists(scratch.folder())))
      return;
    const Lease lease(sweep_.features / fmt::format(".{}.lease", id), [&] {
      log_info("waiting for another process that works on {}", plan.facts.model);
    });
    for (PlannedJob& planned : plan.jobs) {
      if (!planned.is_pending()) continue;
      planned.finished = folder_.is_current(planned.job, planned.inputs);
      if (planned.finished) --pending_;
      if (!planned.finished) reopen(planned, plan);
    }
    try {
      if (table_ != nullptr)
        run_jobs(plan, Layer::final(), [&](const PlannedJob& /*job*/) { return *table_; });
      if (!plan.pending_layers().empty()) run_layers(plan, kept, scratch);
    } catch (const std::exception& error) {
      if (is_disk_full(error)) throw;
      if (plan.extractor) plan.extractor->unload();
      for (PlannedJob& planned : plan.jobs) {
        if (planned.is_pending()) fail(planned, std::current_exception());
      }
    }
    // After a fault that may pass, a rerun goes on from these features.
    const auto may_pass = [](const PlannedJob& job) {
      return job.fault && (!is_a<InputError>(job.fault) || is_a<NoRoom>(job.fault));
    };
    if (std::ranges::none_of(plan.jobs, may_pass)) scratch.remove();
  }

  // Memory is checked here and not in the plan, which must be the same on every machine.
  void reopen(PlannedJob& planned, const ChainPlan& plan) {
    folder_.reopen(planned.job);
    try {
      planned.training->require_memory(planned.training->loaded(plan.rows));
    } catch (const NoRoom&) {
      fail(planned, std::current_exception());
    }
  }

  // Takes all tracks up to a layer, trains on it, and goes on from there.
  void run_layers(ChainPlan& plan, const FeatureStore& kept, const FeatureStore& scratch) {
    Extractor& extractor = *plan.extractor;
    const ExtractorFacts& facts = extractor.facts();
    const Dataset& dataset = plan.corpus->dataset();
    const FeatureStore& store = sweep_.keep_features ? kept : scratch;
    const bool joins = plan.joins_layers();
    const bool one_pass = sweep_.keep_features || !facts.resumable || joins;
    const std::vector<Layer> layers = plan.pending_layers();
    std::vector<Layer> missing = layers;
    std::erase_if(missing,
                  [&](Layer layer) { return kept.holds_all(facts.recipe, layer, dataset); });
    if (joins && !missing.empty()) missing = layers;  // so that one store has them all
    Manifest manifest = manifest_of(facts);
    manifest.dataset = dataset;
    for (const Layer layer : layers) {
      const bool is_missing = std::ranges::binary_search(missing, layer);
      ExtractionRequest request{
          .layers = one_pass ? missing : std::vector{layer},
          .replace_lower_layers = !sweep_.keep_features,
          .to_be_continued = !one_pass && is_missing && layer != missing.back(),
          .cache = cache_ ? &*cache_ : nullptr};
      if (is_missing && (!one_pass || layer == missing.front())) {
        log_info("{}, layer {}", facts.model, layer.name());
        extract_features(dataset, extractor, store, request);
      }
      if (one_pass)
        request.layers = {joins ? layers.begin() : std::ranges::find(layers, layer), layers.end()};
      run_jobs(plan, layer, [&](const PlannedJob& job) {
        FeatureSource source =
            open_stored_features(is_missing ? store : kept, manifest, job.layers);
        source.degraded = [&](const dsp::Degradation& degradation, const Dataset& tracks) {
          FeatureStore earlier = degraded_store(kept, degradation);
          const auto is_held = [&](Layer one) {
            return earlier.holds_all(degraded_recipe(facts.recipe, degradation), one, tracks);
          };
          return std::ranges::all_of(job.layers, is_held)
                     ? earlier
                     : extract_degraded(tracks, extractor, store, request, degradation);
        };
        return source;
      });
    }
  }

  // Those whose highest layer this is.
  void run_jobs(ChainPlan& plan, Layer layer,
                const std::function<FeatureSource(const PlannedJob&)>& open) {
    for (PlannedJob& planned : plan.jobs) {
      if (planned.is_pending() && planned.layers.back() == layer)
        run_job(planned, open(planned), plan);
    }
  }

  [[nodiscard]] FeatureStore store_of(const ChainPlan& plan, bool kept) const {
    return FeatureStore(sweep_.features / (plan.chain->id + (kept ? "" : ".scratch")));
  }

  void run_job(PlannedJob& planned, FeatureSource source, const ChainPlan& plan) {
    const Job& job = planned.job;
    const TrainingSettings& training = job.variant->training;
    log_info("job {} of {}: {}", ++started_, pending_, job.title());
    // With this config, `mgc run` repeats the job; or for a table, `mgc train`.
    Json config = sweep_.run_config;
    config.update(job.describe()["settings"]);
    config["seed"] = training.seed;
    if (table_ == nullptr)
      config.update({{"model", job.variant->extraction.model}, {"layers", job.layer}});
    try {
      planned.fusion->join(
          source,
          table_ == nullptr ? std::vector(1, planned.layers) : std::vector<std::vector<Layer>>(),
          store_of(plan, sweep_.keep_features).folder());
      folder_.finish(
          job,
          cross_validate(source, plan.corpus->split(training), training, sweep_.robustness,
                         plan.chain->place_on(device_), config, sweep_.out / job.folder()),
          planned.inputs);
      planned.finished = true;
    } catch (const std::exception& error) {
      if (is_disk_full(error)) throw;
      fail(planned, std::current_exception());
    }
    // Gathering reads every job, so among many short ones it may take a twentieth of the time.
    if (since_gathering_.seconds() > 20 * gathering_seconds_) gather();
  }

  void gather() {
    const Stopwatch watch;
    folder_.gather(device_);
    gathering_seconds_ = watch.seconds();
    since_gathering_ = {};
  }

  void fail(PlannedJob& planned, const std::exception_ptr& fault) {
    planned.fault = fault;
    JobFailure failure{planned.job.title(), message_of(fault), is_a<InputError>(fault)};
    if (failures_.empty() || failures_.back().message != failure.message)
      log_warning("{} failed, and the sweep goes on: {}", failure.job, failure.message);
    folder_.fail(planned.job, failure.message);
    failures_.push_back(std::move(failure));
  }

  const Sweep& sweep_;
  const FeatureSource* table_;
  SweepFolder folder_;
  nn::Device device_;
  std::vector<Chain> chains_;
  std::vector<ChainPlan> plans_;
  std::optional<AudioCache> cache_;
  std::vector<JobFailure> failures_;
  size_t pending_ = 0;
  size_t started_ = 0;
  Stopwatch since_gathering_;
  double gathering_seconds_ = 0;
};

SweepOutcome run_on_each(const Sweep& sweep, SweepData& data,
                         const std::vector<nn::Device>& devices) {
  const auto count = static_cast<int>(devices.size());
  if (count == 1) return SweepRun(sweep, data, devices[0], {}).run();
  share_memory_among(devices.size());
  std::vector<std::future<SweepOutcome>> runs(devices.size());
  for (int index = 0; index < count; ++index) {
    runs[index] = std::async(std::launch::async, [&, index, own = data]() mutable {
      return SweepRun(sweep, own, devices[index], {index, count}).run();
    });
  }
  SweepOutcome outcome;
  for (std::future<SweepOutcome>& run : runs)
    std::ranges::move(run.get().failures, std::back_inserter(outcome.failures));
  outcome.results = SweepFolder(sweep, data).gather(devices[0]);
  return outcome;
}

}  // namespace

SweepOutcome run_sweep(const Sweep& sweep, SweepInput input,
                       const std::vector<nn::Device>& devices) {
  select_chains(sweep.variants, sweep.only);  // a wrong --only is refused before the audio is read
  SweepData data = SweepFolder::open_data(sweep, std::move(input));
  try {
    prepare_output_folder(sweep.out);
    prepare_output_folder(sweep.features);
    data.remember();
    return run_on_each(sweep, data, devices);
  } catch (const std::exception& error) {
    if (!is_disk_full(error)) throw;
    throw std::runtime_error(fmt::format(
        "{}. The disk is full. Make room and run the command again: all that has finished is kept.",
        error.what()));
  }
}

}  // namespace mgc
