#include <future>

#include "experiment/runner.h"
#include "experiment/sweep/folder.h"
#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/progress.h"
#include "mgc/encoders/plugin.h"

namespace mgc {
namespace {

using State = SweepFolder::State;

class SweepRun {
 public:
  // `share` is this device's part of the shard.
  SweepRun(SweepFolder folder, nn::Device device, Shard share)
      : folder_(std::move(folder)), sweep_(folder_.sweep()), device_(device) {
    const std::vector<Chain> chains =
        take_shard(take_shard(select_chains(sweep_.experiments, sweep_.only), sweep_.shard), share);
    // The models that this process leaves to others are gathered too, so their weights must not
    // have changed.
    for (const Chain& chain : select_chains(sweep_.experiments, "")) {
      const auto is_part = [&](const Chain& own) { return std::ranges::contains(chain, own[0]); };
      if (std::ranges::any_of(chains, is_part) || !folder_.has_results(chain)) continue;
      const PlannedChain other = folder_.plan(chain, device_, Download::settings);
      for (const Job* job : other.stale) folder_.reopen(*job, State::stale);
    }
    // Every model is opened first, so that what cannot run shows in the first minutes.
    for (const Chain& chain : chains)
      admit(chains_.emplace_back(folder_.plan(chain, device, Download::if_missing)));
  }

  SweepOutcome run() {
    log_plan();
    gather();
    const auto has_work = [](const PlannedChain& chain) {
      return !pending_layers(chain.jobs).empty();
    };
    if (std::ranges::count_if(chains_, has_work) > 1) cache_.emplace(sweep_.features);
    for (PlannedChain& chain : chains_) run_chain(chain);
    Results results = folder_.gather(device_);
    if (const size_t others = sweep_.shard.count == 1 ? folder_.count_other_jobs(results) : 0) {
      log_info(
          "{} also keeps {} of other settings or data; the command that made them gathers them "
          "again",
          sweep_.out.string(), count_of(others, "finished job"));
    }
    return {std::move(results), std::move(failures_)};
  }

 private:
  void admit(PlannedChain& chain) {
    folder_.note_layers(chain);
    for (const Job* job : chain.stale) folder_.reopen(*job, State::stale);
    for (Job& job : chain.jobs) {
      if (job.fault) fail(job, *job.fault);
      if (job.is_pending()) ++pending_;
    }
  }

  void log_plan() const {
    size_t jobs = 0;
    for (const PlannedChain& chain : chains_) jobs += chain.jobs.size();
    const Shard shard = sweep_.shard;
    log_info("{}{}: {} finished, {} to run{}",
             shard.count > 1 ? fmt::format("shard {}/{} has ", shard.index, shard.count) : "",
             count_of(jobs, "job"), jobs - pending_ - failures_.size(), pending_,
             failures_.empty() ? "" : fmt::format(", {} that cannot run", failures_.size()));
    if (!chains_.empty()) return;
    log_warning(
        "each model goes to one shard and one device, and none is left for this one{}",
        shard.from_slurm ? ". If the array's tasks are sweeps of their own, give --shard 0/1" : "");
  }

  void run_chain(PlannedChain& chain) {
    const FeatureStore scratch(sweep_.features / (chain.name + ".scratch"));
    if (!chain.plan || (pending_layers(chain.jobs).empty() && !fs::exists(scratch.folder())))
      return;
    const Lease lease(sweep_.features / fmt::format(".{}.lease", chain.name), [&] {
      log_info("waiting for another process that works on {}", chain.plan->model().model);
    });
    for (Job& job : chain.jobs) {
      if (!job.is_pending()) continue;
      const State state = folder_.state_of(job);
      job.finished = state == State::finished;
      if (job.finished) --pending_;
      if (job.finished) continue;
      folder_.reopen(job, state);
      attempt({&job, 1}, [&] { chain.plan->require_memory(job); });
    }
    attempt(chain.jobs, [&] {
      execute(*chain.plan, chain.jobs,
              {sweep_.out, sweep_.features / chain.name,
               sweep_.keep_features ? "" : scratch.folder(), sweep_.keep_features,
               cache_ ? &*cache_ : nullptr, [&](Job& job, const auto& work) { take(job, work); }});
    });
    if (chain.plan->extractor() != nullptr) chain.plan->extractor()->unload();
    // After a fault that may pass, as any of a plug-in may, a rerun goes on from these features.
    const auto is_plugin = [](const Provenance& model) {
      return find_plugin(model.model) != nullptr;
    };
    const auto may_pass = [&](const Job& job) {
      return job.fault &&
             (job.fault->kind != Fault::Kind::bad_input || is_plugin(chain.plan->model()) ||
              (job.fusion != nullptr && std::ranges::any_of(job.fusion->provenance(), is_plugin)));
    };
    if (std::ranges::none_of(chain.jobs, may_pass)) scratch.remove();
  }

  void take(Job& job, const std::function<RunFiles()>& work) {
    log_info("job {} of {}: {}", ++started_, pending_, title_of(job));
    attempt({&job, 1}, [&] {
      prepare_output_folder(sweep_.out / job.folder);
      folder_.finish(job, work());
      job.finished = true;
    });
    // Gathering reads every job, so among many short ones it may take a twentieth of the time.
    if (since_gathering_.seconds() > 20 * gathering_seconds_) gather();
  }

  // If `work` fails, so do those of the `jobs` that are still pending.
  void attempt(std::span<Job> jobs, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (is_disk_full(error) || std::ranges::none_of(jobs, &Job::is_pending)) throw;
      for (Job& job : jobs) {
        if (job.is_pending()) fail(job, Fault::of(error));
      }
    }
  }

  void gather() {
    const Stopwatch watch;
    folder_.gather(device_);
    gathering_seconds_ = watch.seconds();
    since_gathering_ = {};
  }

  void fail(Job& job, Fault fault) {
    if (failures_.empty() || failures_.back().second.message != fault.message)
      log_warning("{} failed, and the sweep goes on: {}", title_of(job), fault.message);
    job.fault = fault;
    folder_.fail(job);
    failures_.emplace_back(title_of(job), std::move(fault));
  }

  SweepFolder folder_;
  const Sweep& sweep_;
  nn::Device device_;
  std::vector<PlannedChain> chains_;
  std::optional<AudioCache> cache_;
  std::vector<std::pair<std::string, Fault>> failures_;
  size_t pending_ = 0;
  size_t started_ = 0;
  Stopwatch since_gathering_;
  double gathering_seconds_ = 0;
};

SweepOutcome run_on_each(SweepFolder folder, const std::vector<nn::Device>& devices) {
  const auto count = static_cast<int>(devices.size());
  if (count == 1) return SweepRun(std::move(folder), devices[0], {}).run();
  share_memory_among(devices.size());
  const std::shared_ptr<void> until_the_end(nullptr,
                                            [](void* /*nothing*/) { share_memory_among(1); });
  std::vector<std::future<SweepOutcome>> runs(devices.size());
  for (int index = 0; index < count; ++index) {
    runs[index] = std::async(std::launch::async, [&, index] {
      return SweepRun(folder, devices[index], {index, count}).run();
    });
  }
  SweepOutcome outcome;
  for (std::future<SweepOutcome>& run : runs)
    std::ranges::move(run.get().failures, std::back_inserter(outcome.failures));
  outcome.results = folder.gather(devices[0]);
  return outcome;
}

}  // namespace

SweepOutcome run_sweep(const Sweep& sweep, const std::vector<nn::Device>& devices) {
  SweepFolder folder(sweep);
  try {
    prepare_output_folder(sweep.out);
    prepare_output_folder(folder.sweep().features);
    folder.note_audio();
    return run_on_each(std::move(folder), devices);
  } catch (const std::exception& error) {
    if (!is_disk_full(error)) throw;
    throw std::runtime_error(fmt::format(
        "{}. The disk is full. Make room and run the command again: all that has finished is kept.",
        error.what()));
  }
}

void SweepOutcome::require_success() const {
  if (failures.empty()) return;
  std::string message = fmt::format("{} failed:", count_of(failures.size(), "job"));
  for (auto first = failures.begin(); first != failures.end();) {
    const std::string& cause = first->second.message;
    const auto end = std::find_if(first, failures.end(),
                                  [&](auto& other) { return other.second.message != cause; });
    message +=
        fmt::format("\n  {}{}: {}", first->first,
                    end - first > 1 ? fmt::format(" and {} more", end - first - 1) : "", cause);
    first = end;
  }
  if (std::ranges::any_of(failures,
                          [](auto& one) { return one.second.kind == Fault::Kind::other; }))
    throw std::runtime_error(message);
  throw InputError("{}", message);
}

}  // namespace mgc
