#include "mgc/features/extraction.h"

#include <algorithm>

#include "mgc/core/finite.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/text.h"
#include "mgc/data/screening.h"

namespace mgc {
namespace {

struct Job {
  const Track* track = nullptr;
  std::vector<Layer> missing;
  int64_t segments = 0;
};

std::vector<Job> find_jobs(const Dataset& dataset, const Extractor& extractor,
                           const FeatureStore& store) {
  const ExtractorFacts& facts = extractor.facts();
  std::vector<Job> jobs(dataset.tracks.size());
  parallel_for(std::ssize(jobs), [&](int64_t index) {
    const Track& track = dataset.tracks[index];
    jobs[index] = {&track, facts.layers, extractor.count_segments(track)};
    std::erase_if(jobs[index].missing,
                  [&](Layer layer) { return store.holds(facts.recipe, layer, track); });
  });
  std::erase_if(jobs, [](const Job& job) { return job.missing.empty(); });
  return jobs;
}

// Stale files are replaced one by one, so only the growth needs room.
void check_disk_space(const std::vector<Job>& jobs, int64_t width, const FeatureStore& store) {
  uint64_t needed = 0;
  uint64_t replaced = 0;
  for (const Job& job : jobs) {
    for (const Layer layer : job.missing) {
      needed += static_cast<uint64_t>(job.segments * width) * sizeof(float);
      const fs::path file = store.file(layer, *job.track);
      if (fs::is_regular_file(file)) replaced += fs::file_size(file);
    }
  }
  log_info("extracting {} into {}: {}", count_of(jobs.size(), "track"), store.folder().string(),
           format_bytes(needed));
  if (replaced > 0)
    log_info("this replaces {} made from other audio, weights or settings", format_bytes(replaced));
  require_disk_space(store.folder(), needed - std::min(needed, replaced), "the features");
}

std::optional<Layer> find_start(const std::vector<Job>& jobs, const ExtractorFacts& facts,
                                const FeatureStore& store) {
  for (const Layer layer : facts.possible_starts) {
    if (std::all_of(jobs.begin(), jobs.end(),
                    [&](auto& job) { return store.holds(facts.recipe, layer, *job.track); })) {
      log_info("going on from the stored layer {}", layer.name());
      return layer;
    }
  }
  return std::nullopt;
}

void run_job(const Job& job, const Extractor& extractor, const FeatureStore& store,
             std::optional<Layer> start, Progress& progress) {
  const ExtractorFacts& facts = extractor.facts();
  const Track& track = *job.track;
  std::map<Layer, std::unique_ptr<MatrixWriter>> writers;
  for (const Layer layer : job.missing)
    writers[layer] = store.create(facts.recipe, layer, track, facts.width);
  const auto stored = start ? std::optional(store.file(*start, track)) : std::nullopt;
  extractor.extract(track, stored, [&](Layer layer, std::span<const float> values) {
    const auto writer = writers.find(layer);
    if (writer == writers.end()) return;
    if (!all_finite(values)) {
      throw InputError(
          "{} gives NaN or infinity at layer {} for {}, which is not stored. Check the "
          "model's weights.",
          facts.model, layer.name(), track.source.string());
    }
    writer->second->append(values);
    if (layer == job.missing.back()) progress.advance(std::ssize(values) / facts.width);
  });
  if (start && !store.holds(facts.recipe, *start, track)) {
    throw InputError("another process replaced {} while mgc was reading it.",
                     store.file(*start, track).string());
  }
  for (const auto& [layer, writer] : writers) writer->commit();
}

}  // namespace

void screen_for_extraction(Dataset& dataset, Extractor& extractor, const FeatureStore& store,
                           bool skip_bad) {
  const ExtractorFacts& facts = extractor.facts();
  std::map<std::string, AudioFacts> known = store.known_audio(facts.recipe);
  // All the audio is about to be decoded, so a faulty checkpoint should show first.
  if (known.empty()) extractor.load(std::nullopt);
  screen_tracks(dataset, {facts.sample_rate, facts.least_samples, skip_bad, std::move(known)});
  const int best_rate =
      std::ranges::max(dataset.tracks, {}, [](auto& track) { return track.audio.rate; }).audio.rate;
  if (best_rate <= 16'000 && best_rate < facts.sample_rate) {
    log_warning(
        "the audio has {} Hz and the model takes {} Hz. If it was resampled, give the originals.",
        best_rate, facts.sample_rate);
  }
}

int64_t count_segments(const Dataset& dataset, const Extractor& extractor) {
  int64_t segments = 0;
  for (const Track& track : dataset.tracks) segments += extractor.count_segments(track);
  return segments;
}

ExtractionSummary extract_features(const Dataset& dataset, Extractor& extractor,
                                   const FeatureStore& store) {
  const Stopwatch watch;
  const ExtractorFacts& facts = extractor.facts();
  prepare_output_folder(store.folder());
  store.switch_model(facts.model, facts.recipe);
  const std::vector<Job> jobs = find_jobs(dataset, extractor, store);
  if (jobs.empty()) {
    log_info("nothing to extract: {} is up to date", store.folder().string());
  } else {
    check_disk_space(jobs, facts.width, store);
    const std::optional<Layer> start = find_start(jobs, facts, store);
    extractor.load(start);
    int64_t segments = 0;
    for (const Job& job : jobs) segments += job.segments;
    Progress progress("extracting", segments);
    parallel_jobs(std::ssize(jobs), facts.tracks_at_once,
                  [&](int64_t index) { run_job(jobs[index], extractor, store, start, progress); });
  }
  Manifest manifest{facts.model, facts.revision, facts.recipe, facts.width, {}, dataset};
  store.write_manifest(manifest);
  return {std::move(manifest), jobs.size(), dataset.tracks.size() - jobs.size(), watch.seconds()};
}

}  // namespace mgc
