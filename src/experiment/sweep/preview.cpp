#include <algorithm>

#include "experiment/sweep/shards.h"
#include "mgc/core/log.h"
#include "mgc/features/extraction.h"

namespace mgc {
namespace {

// LibTorch, and the activations of a few tracks.
constexpr uint64_t base_memory = 800'000'000;

/// Sizes for all tracks of one chain.
struct ChainSize {
  uint64_t layer_bytes = 0;
  uint64_t state_bytes = 0;
  uint64_t block_bytes = 0;
  uint64_t classes = 0;

  explicit ChainSize(const ChainPlan& plan) {
    if (plan.corpus == nullptr) return;
    const Dataset& dataset = plan.corpus->dataset();
    classes = dataset.classes().size();
    if (!plan.extractor) return;
    const auto width = static_cast<uint64_t>(plan.facts.width);
    const uint64_t row_bytes = plan.facts.row_bytes();
    layer_bytes = static_cast<uint64_t>(plan.rows) * row_bytes;
    for (const Track& track : dataset.tracks) {
      if (plan.facts.state_exceeds_segments)
        state_bytes += static_cast<uint64_t>(plan.extractor->count_state_rows({track})) * row_bytes;
    }
    block_bytes = 12 * width * width * sizeof(float);
  }

  // The larger of the encoder, and the layer with each segment's bookkeeping. They never overlap.
  [[nodiscard]] uint64_t memory(int blocks, const TrainingPlan& training, int64_t rows) const {
    const std::optional<AdamSettings>& adam = training.head().adam;
    const MatrixSize loaded = training.loaded(rows);
    const uint64_t per_segment = 60 + 8 * classes + (adam && adam->test_in_training_mode ? 700 : 0);
    return base_memory + std::max(static_cast<uint64_t>(blocks) * block_bytes,
                                  loaded.bytes() + training.bytes_for_fold(loaded) +
                                      segments(training, rows) * per_segment);
  }

  // Each segment's probabilities are stored for validation, and for the test under each condition.
  [[nodiscard]] uint64_t results(const TrainingPlan& training, int64_t rows,
                                 size_t conditions) const {
    return (2 + conditions) * segments(training, rows) * classes * sizeof(float);
  }

  static uint64_t segments(const TrainingPlan& training, int64_t rows) {
    return static_cast<uint64_t>(training.loaded(rows).rows / training.segmenting().window.hop);
  }
};

struct Needs {
  uint64_t scratch = 0;
  uint64_t kept = 0;
  uint64_t copies = 0;  // of a job in training
  uint64_t results = 0;
  uint64_t memory = 0;
  std::map<Json, uint64_t> audio;  // by rate and resampler
  int working_chains = 0;

  void add_features(const ChainPlan& plan, const ChainSize& size, const Sweep& sweep) {
    const uint64_t layers = plan.pending_layers().size();
    if (layers == 0 || !plan.extractor) return;
    const ExtractorFacts& facts = plan.facts;
    // A degradation is counted for all tracks, although a split may need it for only some.
    std::set<std::string> versions{"clean"};
    for (const PlannedJob& planned : plan.jobs) {
      if (!planned.is_pending()) continue;
      const std::string& augment = planned.job.variant->training.augment;
      for (const dsp::Degradation& one : sweep.robustness.all(augment))
        versions.insert(degradation_id(one));
      copies = std::max(copies, sweep.robustness.copies(augment).size() *
                                    planned.training->loaded(plan.rows).bytes());
    }
    const uint64_t whole = versions.size() * layers * size.layer_bytes;
    const uint64_t stepwise =
        versions.size() * (size.layer_bytes + (layers > 1 ? size.state_bytes : 0));
    if (sweep.keep_features) kept += whole;
    if (!sweep.keep_features)
      scratch = std::max(scratch, facts.resumable && !plan.joins_layers() ? stepwise : whole);
    uint64_t& resampled = audio[Json{facts.sample_rate, facts.recipe["resampler"]}] = 0;
    for (const Track& track : plan.corpus->dataset().tracks)
      resampled += AudioCache::bytes_for(track, facts.sample_rate);
    ++working_chains;
  }

  [[nodiscard]] Json disk() const {
    uint64_t cached = 0;
    for (const auto& [resampling, bytes] : audio) cached += working_chains > 1 ? bytes : 0;
    return {{"features", scratch + kept + copies},
            {"audio", cached},
            {"results", results},
            {"total", scratch + kept + copies + cached + results}};
  }
};

}  // namespace

Json preview_sweep(const Sweep& sweep, SweepInput input) {
  std::vector<Chain> chains = select_chains(sweep.variants, sweep.only);
  SweepData data = SweepFolder::open_data(sweep, std::move(input));
  const SweepFolder folder(sweep, data);
  Json jobs = Json::array();
  Needs needs;
  std::string last_warning;
  for (const Chain& chain : take_shard(std::move(chains), sweep.shard)) {
    const ChainPlan plan = plan_chain(chain, data, folder, {}, Download::settings);
    const ChainSize size(plan);
    needs.add_features(plan, size, sweep);
    for (const PlannedJob& planned : plan.jobs) {
      Json& job = jobs.emplace_back(planned.job.describe());
      job["state"] = planned.finished ? "finished" : planned.fault ? "blocked" : "to run";
      if (planned.fault) {
        const std::string message = job["error"] = message_of(planned.fault);
        if (std::exchange(last_warning, message) != message)
          log_warning("{} cannot run: {}", planned.job.title(), message);
      } else if (!planned.finished) {
        const uint64_t memory = size.memory(depth_of(planned.layers.back(), plan.facts.layers),
                                            *planned.training, plan.rows);
        job.update({{"layer_bytes", size.layer_bytes}, {"memory_bytes", memory}});
        needs.memory = std::max(needs.memory, memory);
        needs.results +=
            size.results(*planned.training, plan.rows, sweep.robustness.conditions().size());
      }
    }
  }
  return {{"jobs", jobs}, {"disk_bytes", needs.disk()}, {"memory_bytes", needs.memory}};
}

}  // namespace mgc
