#include "mgc/features/extraction.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "features/batches.h"
#include "features/pooled_extraction.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"
#include "mgc/data/screening.h"
#include "mgc/features/degraded.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

struct Job {
  const Track* track = nullptr;
  std::vector<Layer> missing;
  bool half = false;
};

using Batch = std::vector<Job*>;

struct Outputs {
  std::map<Layer, std::unique_ptr<SegmentWriter>> layers;
  std::unique_ptr<SegmentWriter> state;
};

uint64_t size_or_zero(const fs::path& file) {
  return fs::is_regular_file(file) ? fs::file_size(file) : 0;
}

// In a store, a file that cannot be read is a damaged one of mgc's, and is made again.
void require_own_features(const Dataset& dataset, const FeatureStore& store,
                          const std::vector<Layer>& layers) {
  const bool is_store = store.has_manifest();
  const auto is_own = [&](const fs::path& file) {
    try {
      return !SafetensorsFile(file).metadata("mgc_format").empty();
    } catch (const InputError&) {
      return is_store;
    }
  };
  parallel_for(std::ssize(dataset.tracks), [&](int64_t index) {
    for (const Layer layer : layers)
      require_replaceable(store.file(layer, dataset.tracks[index]), {"features", is_own});
  });
}

class Extraction {
 public:
  Extraction(const Dataset& dataset, Extractor& extractor, const FeatureStore& store,
             const ExtractionRequest& request, const Json& recipe)
      : extractor_(extractor),
        facts_(extractor.facts()),
        recipe_(recipe),
        store_(store),
        states_(facts_.state_exceeds_segments ? store.folder() / "states" : store.folder()),
        request_(request),
        stores_state_(facts_.state_exceeds_segments && request.to_be_continued),
        jobs_(dataset.tracks.size()) {
    parallel_for(std::ssize(jobs_), [&](int64_t index) {
      const Track& track = dataset.tracks[index];
      jobs_[index] = {&track, request.layers, facts_.half};
      std::erase_if(jobs_[index].missing,
                    [&](Layer layer) { return store.holds(recipe_, layer, track); });
    });
    std::erase_if(jobs_, [](const Job& job) { return job.missing.empty(); });
  }

  // Returns the number of tracks that it computed.
  size_t run() {
    if (jobs_.empty()) return 0;
    std::set<Layer> missing;
    for (const Job& job : jobs_) missing.insert(job.missing.begin(), job.missing.end());
    start_ = find_start(*missing.begin());
    check_disk_space();
    extractor_.load({{missing.begin(), missing.end()}, start_});
    int64_t segments = 0;
    for (const Job& job : jobs_) segments += segments_of(job, job.missing.back());
    Progress progress("extracting", segments);
    std::vector<Extractor::Source> sources;
    for (const Job& job : jobs_) sources.push_back({*job.track, request_.degradation});
    for_each_batch(extractor_, sources, [&](const std::vector<size_t>& positions) {
      Batch batch;
      for (const size_t position : positions) batch.push_back(&jobs_[position]);
      run_batch(batch, progress);
    });
    return jobs_.size();
  }

 private:
  [[nodiscard]] int64_t segments_of(const Job& job, Layer layer) const {
    return extractor_.count_segments({*job.track, request_.degradation}, layer);
  }

  [[nodiscard]] std::optional<Layer> find_start(Layer lowest) const {
    if (!facts_.resumable) return std::nullopt;
    for (const Layer layer : std::vector(facts_.layers.rbegin(), facts_.layers.rend())) {
      const auto held = [&](const Job& job) { return states_.holds(recipe_, layer, *job.track); };
      if (layer < lowest && std::ranges::all_of(jobs_, held)) {
        log_info("going on from the stored layer {}", layer.name());
        return layer;
      }
    }
    return std::nullopt;
  }

  // The files that are to be deleted once the track has the requested layers.
  [[nodiscard]] std::set<fs::path> lower_files(const Track& track) const {
    std::set<fs::path> files;
    for (const Layer layer : facts_.layers) {
      if (request_.replace_lower_layers && layer < request_.layers.front())
        files.insert({store_.file(layer, track), states_.file(layer, track)});
    }
    return files;
  }

  // Stale and lower files are replaced one by one, so only the growth needs room.
  void check_disk_space() const {
    uint64_t needed = 0;
    uint64_t stale = 0;
    uint64_t lower = 0;
    for (const Job& job : jobs_) {
      for (const Layer layer : job.missing)
        needed += segments_of(job, layer) * facts_.row_bytes(layer);
      if (stores_state_)
        needed += extractor_.count_state_rows({*job.track, request_.degradation}) *
                  facts_.row_bytes(job.missing.back());
      for (const Layer layer : job.missing) stale += size_or_zero(store_.file(layer, *job.track));
      for (const fs::path& file : lower_files(*job.track)) lower += size_or_zero(file);
    }
    log_info("extracting {} into {}: {}", count_of(jobs_.size(), "track"), store_.folder().string(),
             format_bytes(needed));
    if (stale > 0)
      log_info("this replaces {} made from other audio, weights or settings", format_bytes(stale));
    require_disk_space(store_.folder(), needed - std::min(needed, stale + lower), "the features");
  }

  void run_batch(const Batch& batch, Progress& progress) const {
    std::atomic<int64_t> done = 0;
    const auto advance = [&](int64_t segments) {
      done += segments;
      progress.advance(segments);
    };
    while (!extract(batch, advance)) advance(-done);
  }

  // Returns false if a track turns out to need float32, as the late layers of large models can.
  bool extract(const Batch& batch, const std::function<void(int64_t)>& advance) const {
    std::vector<Outputs> outputs(batch.size());
    std::vector<Extractor::Source> sources;
    std::vector<Extractor::Sink> sinks;
    for (Job* job : batch) {
      Outputs& own = outputs[sources.size()];
      const Track& track = *job->track;
      for (const Layer layer : job->missing)
        own.layers[layer] = store_.create(recipe_, layer, track, facts_.width_of(layer), job->half);
      if (stores_state_)
        own.state = states_.create(recipe_, job->missing.back(), track, facts_.width, job->half);
      const auto stored = start_ ? std::optional(states_.file(*start_, track)) : std::nullopt;
      sources.push_back({track, request_.degradation, stored, request_.cache});
      sinks.emplace_back([this, job, &own, &advance](const Extractor::Piece& piece) {
        advance(write(piece, *job, own));
      });
    }
    try {
      extractor_.extract_batch(sources, sinks);
    } catch (const SegmentWriter::Overflow&) {
      return false;
    }
    parallel_for(std::ssize(batch),
                 [&](int64_t index) { commit(*batch[index]->track, outputs[index]); });
    return true;
  }

  // Returns the number of segments that are now done.
  int64_t write(const Extractor::Piece& piece, Job& job, const Outputs& outputs) const {
    const auto writer = outputs.layers.find(piece.layer);
    if (writer == outputs.layers.end()) return 0;
    const bool is_last = piece.layer == job.missing.back();
    try {
      writer->second->append(piece.segments);
      if (is_last && outputs.state) outputs.state->append(piece.state);
    } catch (const SegmentWriter::Overflow&) {
      job.half = false;
      throw;
    } catch (const SegmentWriter::NotFinite&) {
      fail_not_finite(facts_, piece.layer, *job.track);
    }
    return is_last ? piece.segments.size(0) : 0;
  }

  void commit(const Track& track, const Outputs& outputs) const {
    if (start_ && !states_.holds(recipe_, *start_, track)) {
      throw InputError("another process replaced {} while mgc was reading it.",
                       states_.file(*start_, track).string());
    }
    if (outputs.state) outputs.state->commit();  // first, since the features mark the track as done
    for (const auto& [layer, writer] : outputs.layers) writer->commit();
    for (const fs::path& file : lower_files(track)) {
      if (is_own_tensor_file(file)) fs::remove(file);
    }
  }

  Extractor& extractor_;
  const ExtractorFacts& facts_;
  const Json& recipe_;
  const FeatureStore& store_;
  /// What a pass can start from. Usually that is the features themselves.
  FeatureStore states_;
  const ExtractionRequest& request_;
  bool stores_state_;
  std::vector<Job> jobs_;
  std::optional<Layer> start_;
};

}  // namespace

void screen_for_extraction(Dataset& dataset, Extractor& extractor, const std::vector<Layer>& layers,
                           const FeatureStore& store, bool skip_bad) {
  const ExtractorFacts& facts = extractor.facts();
  std::map<std::string, AudioFacts> known = store.known_audio(facts.recipe);
  // All the audio is about to be decoded, so a faulty checkpoint should show first.
  if (known.empty()) extractor.load({layers, std::nullopt});
  screen_tracks(dataset, {facts.sample_rate, facts.least_samples, skip_bad, std::move(known)});
  const int best_rate =
      std::ranges::max(dataset.tracks, {}, [](auto& track) { return track.audio.rate; }).audio.rate;
  if (best_rate <= 16'000 && best_rate < facts.sample_rate) {
    log_warning(
        "the audio has {} Hz and the model takes {} Hz. If it was resampled, give the originals.",
        best_rate, facts.sample_rate);
  }
}

int64_t count_segments(const Dataset& dataset, const Extractor& extractor, Layer layer) {
  int64_t segments = 0;
  for (const Track& track : dataset.tracks) segments += extractor.count_segments({track}, layer);
  return segments;
}

ExtractionSummary extract_features(const Dataset& dataset, Extractor& extractor,
                                   const FeatureStore& store, const ExtractionRequest& request) {
  const Stopwatch watch;
  const ExtractorFacts& facts = extractor.facts();
  Manifest manifest{facts, dataset};
  if (request.degradation != nullptr)
    manifest.recipe = degraded_recipe(facts.recipe, *request.degradation);
  prepare_output_folder(store.folder());
  if (request.pieces.empty()) require_own_features(dataset, store, request.layers);
  const FeatureStore place = store.claim(manifest);
  const size_t computed =
      request.pieces.empty() ? Extraction(dataset, extractor, place, request, manifest.recipe).run()
                             : extract_pooled(dataset, extractor, place, request, manifest.recipe);
  if (computed == 0) log_info("nothing to extract: {} is up to date", place.folder().string());
  extractor.unload();
  place.write_manifest(manifest);
  return {place, std::move(manifest), computed, dataset.tracks.size() - computed, watch.seconds()};
}

}  // namespace mgc
