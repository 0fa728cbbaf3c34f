#include "features/pooled_extraction.h"

#include "features/pooled_files.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"

namespace mgc {

size_t extract_pooled(const Dataset& dataset, Extractor& extractor, const FeatureStore& store,
                      const ExtractionRequest& request, const Json& recipe) {
  const PooledFiles files(store, recipe);
  files.remove_outdated();
  std::set<Pooling> missing;
  std::vector<Extractor::Source> sources;
  for (const Track& track : dataset.tracks) {
    bool is_whole = true;
    for (const Layer layer : request.layers) {
      for (const int64_t pieces : request.pieces) {
        if (files.holds({layer, pieces}, track)) continue;
        missing.emplace(layer, pieces);
        is_whole = false;
      }
    }
    if (!is_whole) sources.push_back({track, request.degradation});
  }
  if (sources.empty()) return 0;

  uint64_t bytes = 0;
  for (const auto& [layer, pieces] : missing)
    bytes += extractor.facts().pooled_bytes(layer, pieces);
  log_info("extracting {} into {}: {}, pooled", count_of(sources.size(), "track"),
           store.folder().string(), format_bytes(bytes * sources.size()));
  require_disk_space(store.folder(), bytes * sources.size(), "the features");
  // A process that is killed loses one file's work at most.
  const size_t in_file =
      std::min<size_t>(divide_up(std::ssize(sources), 16), 1 + 200'000'000 / bytes);
  std::map<const Track*, PooledTrack> unwritten;
  const auto write = [&] {
    if (!unwritten.empty()) files.write(std::exchange(unwritten, {}));
  };
  try {
    pool_tracks(extractor, sources, missing, [&](size_t position, PooledTrack pooled) {
      unwritten[&sources[position].track] = std::move(pooled);
      if (unwritten.size() == in_file) write();
    });
  } catch (...) {
    write();
    throw;
  }
  write();
  return sources.size();
}

}  // namespace mgc
