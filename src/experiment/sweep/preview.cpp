#include <algorithm>

#include "experiment/results/fields.h"
#include "experiment/sweep/folder.h"
#include "mgc/core/log.h"

namespace mgc {
namespace {

// LibTorch, and the activations of a few tracks.
constexpr uint64_t base_memory = 800'000'000;

/// Sizes for all tracks of one chain.
struct ChainSize {
  uint64_t state_bytes = 0;
  uint64_t block_bytes = 0;
  uint64_t classes = 0;

  explicit ChainSize(const Plan& plan) : classes(plan.dataset().classes().size()) {
    if (plan.extractor() == nullptr) return;
    const ExtractorFacts& facts = plan.extractor()->facts();
    const auto width = static_cast<uint64_t>(facts.width);
    for (const Track& track : plan.dataset().tracks) {
      if (facts.state_exceeds_segments)
        state_bytes += static_cast<uint64_t>(plan.extractor()->count_state_rows({track})) *
                       facts.row_bytes(facts.layers[0]);
    }
    block_bytes = 12 * width * width * sizeof(float);
  }

  // Memory holds the encoder, or else the layer with each segment's bookkeeping. On disk, each
  // segment has probabilities for validation, and for the test under each condition. Each track
  // stands in each fold's list, and has its probabilities as text.
  void add(const Job& job, const Plan& plan, Preview& preview) const {
    const TrainingPlan& training = job.trainings.front();
    const MatrixSize loaded = plan.loaded(job, 0);
    const auto segments = static_cast<uint64_t>(loaded.rows / training.segmenting().window.hop);
    const uint64_t per_segment =
        60 + 8 * classes + (job.experiment.head.test_in_training_mode == true ? 700 : 0);
    const uint64_t encoder = block_bytes * depth_of(job.layers.back(), plan.model().layers);
    const uint64_t memory = base_memory + std::max(encoder, training.shared_bytes(loaded) +
                                                                training.bytes_for_fold(loaded) +
                                                                segments * per_segment);
    preview.jobs.back().layer_bytes = plan.extractor() == nullptr ? 0
                                      : job.experiment.head.pooled_pieces() > 0
                                          ? loaded.bytes()
                                          : plan.bytes(job.layers.back());
    preview.jobs.back().memory_bytes = memory;
    preview.memory = std::max(preview.memory, memory);
    preview.results +=
        (2 + job.robustness->conditions().size()) * segments * classes * sizeof(float) +
        plan.dataset().tracks.size() * (70 * job.split->size() + 12 * classes);
  }
};

struct Needs {
  uint64_t scratch = 0;
  uint64_t kept = 0;
  uint64_t copies = 0;             // of a job in training
  std::map<Json, uint64_t> audio;  // by rate and resampler
  int working_chains = 0;

  void add_features(const PlannedChain& chain, const ChainSize& size, const Sweep& sweep) {
    const Plan& plan = *chain.plan;
    if (plan.extractor() == nullptr) return;
    const ExtractorFacts& facts = plan.extractor()->facts();
    // A degradation is counted for all tracks, although a split may need it for only some.
    std::set<std::string> versions{"clean"};
    for (const Job& job : chain.jobs) {
      if (!job.is_pending()) continue;
      const std::string& augment = job.experiment.head.augment;
      for (const dsp::Degradation& one : job.robustness->all(augment))
        versions.insert(degradation_id(one));
      const MatrixSize loaded = plan.loaded(job, 0);
      const size_t on_disk = job.robustness->copies(augment).size() +
                             (job.trainings[0].trains_from_disk(loaded) ? 1 : 0);
      copies = std::max(copies, on_disk * loaded.bytes());
    }
    const PooledPass pooled = sweep.keep_features ? PooledPass() : plan_pooled_pass(chain.jobs);
    for (const Layer layer : pooled.layers) {
      for (const int64_t pieces : pooled.pieces)
        kept += versions.size() * plan.dataset().tracks.size() * facts.pooled_bytes(layer, pieces);
    }
    std::vector<Job> others = chain.jobs;
    for (const Job* job : pooled.jobs) others[job - chain.jobs.data()].finished = true;
    const std::vector<Layer> layers = pending_layers(others);
    if (layers.empty()) return;
    uint64_t whole = 0;
    for (const Layer layer : layers) whole += versions.size() * plan.bytes(layer);
    const uint64_t stepwise =
        versions.size() * (plan.bytes(layers[0]) + (layers.size() > 1 ? size.state_bytes : 0));
    if (sweep.keep_features) kept += whole;
    if (!sweep.keep_features)
      scratch = std::max(scratch, facts.resumable && !joins_layers(others) ? stepwise : whole);
    uint64_t& resampled = audio[Json{facts.sample_rate, facts.recipe["resampler"]}] = 0;
    for (const Track& track : plan.dataset().tracks)
      resampled += AudioCache::bytes_for(track, facts.sample_rate);
    ++working_chains;
  }
};

}  // namespace

Preview preview_sweep(const Sweep& sweep) {
  SweepFolder folder(sweep);
  Preview preview;
  Needs needs;
  std::string last_warning;
  for (const Chain& chain :
       take_shard(select_chains(folder.sweep().experiments, sweep.only), sweep.shard)) {
    const PlannedChain planned = folder.plan(chain, {}, Download::settings);
    const auto size = planned.plan ? std::optional(ChainSize(*planned.plan)) : std::nullopt;
    if (size) needs.add_features(planned, *size, sweep);
    for (const Job& job : planned.jobs) {
      const std::string error = job.fault.value_or(Fault()).message;
      const char* state = job.finished ? "finished" : job.fault ? "blocked" : "to run";
      preview.jobs.push_back({subject_of(job), state, error});
      if (job.fault && std::exchange(last_warning, error) != error)
        log_warning("{} cannot run: {}", title_of(job), error);
      if (job.is_pending()) size->add(job, *planned.plan, preview);
    }
  }
  preview.features = needs.scratch + needs.kept + needs.copies;
  for (const auto& [resampling, bytes] : needs.audio)
    preview.audio += needs.working_chains > 1 ? bytes : 0;
  return preview;
}

void to_json(Json& json, const Preview& preview) {
  json = {{"jobs", Json::array()},
          {"disk_bytes",
           {{"features", preview.features},
            {"audio", preview.audio},
            {"results", preview.results},
            {"total", preview.disk()}}},
          {"memory_bytes", preview.memory}};
  for (const Preview::Entry& entry : preview.jobs) {
    const FieldWriter io{json["jobs"].emplace_back(static_cast<const Subject&>(entry))};
    io("state", entry.state);
    io.optional("error", entry.error);
    io.optional("layer_bytes", entry.layer_bytes);
    io.optional("memory_bytes", entry.memory_bytes);
  }
}

}  // namespace mgc
