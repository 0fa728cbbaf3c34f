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
    layer_bytes = static_cast<uint64_t>(plan.size.rows) * row_bytes;
    for (const Track& track : dataset.tracks) {
      if (plan.facts.state_exceeds_segments)
        state_bytes += static_cast<uint64_t>(plan.extractor->count_state_rows(track)) * row_bytes;
    }
    block_bytes = 12 * width * width * sizeof(float);
  }

  // The larger of the encoder, and the layer with each segment's bookkeeping. They never overlap.
  [[nodiscard]] uint64_t memory(int blocks, const Job& job, const ChainPlan& plan) const {
    const TrainingSettings& training = job.variant->training;
    const HeadSettings& head = training.head;
    const MatrixSize loaded = plan.size_for(job);
    const uint64_t per_segment = 60 + 8 * classes + (head.test_in_training_mode ? 700 : 0);
    return base_memory +
           std::max(static_cast<uint64_t>(blocks) * block_bytes,
                    loaded.bytes() +
                        bytes_for_fold(training, plan.corpus->split(training), loaded) +
                        static_cast<uint64_t>(loaded.rows) * per_segment);
  }

  // Each segment's probabilities are stored for validation and for the test.
  [[nodiscard]] uint64_t results(MatrixSize loaded) const {
    return 2 * static_cast<uint64_t>(loaded.rows) * classes * sizeof(float);
  }
};

struct Needs {
  uint64_t scratch = 0;
  uint64_t kept = 0;
  uint64_t results = 0;
  uint64_t memory = 0;
  std::map<Json, uint64_t> audio;  // by rate and resampler
  int working_chains = 0;

  void add_features(const ChainPlan& plan, const ChainSize& size, bool keep) {
    const uint64_t layers = plan.pending_layers().size();
    if (layers == 0 || !plan.extractor) return;
    const ExtractorFacts& facts = plan.facts;
    const uint64_t stepwise = size.layer_bytes + (layers > 1 ? size.state_bytes : 0);
    if (keep) kept += layers * size.layer_bytes;
    if (!keep) scratch = std::max(scratch, facts.resumable ? stepwise : layers * size.layer_bytes);
    uint64_t& resampled = audio[Json{facts.sample_rate, facts.recipe["resampler"]}] = 0;
    for (const Track& track : plan.corpus->dataset().tracks)
      resampled += AudioCache::bytes_for(track, facts.sample_rate);
    ++working_chains;
  }

  [[nodiscard]] Json disk() const {
    uint64_t cached = 0;
    for (const auto& [resampling, bytes] : audio) cached += working_chains > 1 ? bytes : 0;
    return {{"features", scratch + kept},
            {"audio", cached},
            {"results", results},
            {"total", scratch + kept + cached + results}};
  }
};

}  // namespace

Json preview_sweep(const Sweep& sweep, SweepInput input) {
  std::vector<Chain> chains = select_chains(sweep.variants, sweep.only);
  SweepFolder::require_usable(sweep.out);
  SweepData data(std::move(input), sweep.skip_bad, SweepFolder::notes(sweep.out) / "audio.json");
  const SweepFolder folder(sweep, data);
  Json jobs = Json::array();
  Needs needs;
  std::string last_warning;
  for (const Chain& chain : take_shard(std::move(chains), sweep, data, folder, false)) {
    const ChainPlan plan = plan_chain(chain, data, folder, {}, Download::settings);
    const ChainSize size(plan);
    needs.add_features(plan, size, sweep.keep_features);
    for (const PlannedJob& planned : plan.jobs) {
      Json& job = jobs.emplace_back(planned.job.describe());
      job["state"] = planned.finished ? "finished" : planned.fault ? "blocked" : "to run";
      if (planned.fault) {
        const std::string message = job["error"] = message_of(planned.fault);
        if (std::exchange(last_warning, message) != message)
          log_warning("{} cannot run: {}", planned.job.title(), message);
      } else if (!planned.finished) {
        const uint64_t memory =
            size.memory(depth_of(planned.layer, plan.facts.layers), planned.job, plan);
        job.update({{"layer_bytes", size.layer_bytes}, {"memory_bytes", memory}});
        needs.memory = std::max(needs.memory, memory);
        needs.results += size.results(plan.size_for(planned.job));
      }
    }
  }
  return {{"jobs", jobs}, {"disk_bytes", needs.disk()}, {"memory_bytes", needs.memory}};
}

}  // namespace mgc
