#include "mgc/features/embedder.h"

#include "features/pooling.h"
#include "mgc/data/screening.h"

namespace mgc {

Embedder::Embedder(const FeatureSettings& settings, nn::Device device)
    : extractor_(make_extractor(settings, device)),
      layers_(select_layers(settings.layers, facts().layers, facts().model)) {
  extractor_->load({layers_});
}

Dataset Embedder::screen(const std::vector<fs::path>& files, bool skip_bad) const {
  Dataset dataset;
  for (const fs::path& file : files) dataset.tracks.push_back({.source = file});
  screen_tracks(dataset,
                {facts().sample_rate, facts().least_samples, skip_bad, {}, /*find_repeats=*/false});
  return dataset;
}

std::map<Layer, std::vector<float>> Embedder::embed(const Dataset& screened, Pool pool) {
  std::vector<Extractor::Source> sources;
  for (const Track& track : screened.tracks) sources.push_back({track});
  return embed(sources, pool);
}

std::map<Layer, std::vector<float>> Embedder::embed(const Recording& recording, Pool pool) {
  const Track track{.source = recording.name,
                    .audio = {recording.rate, std::ssize(recording.samples)}};
  require_long_enough(track, facts().sample_rate, facts().least_samples);
  const Extractor::Source source{.track = track, .samples = recording.samples};
  return embed({&source, 1}, pool);
}

std::map<Layer, std::vector<float>> Embedder::embed(std::span<const Extractor::Source> sources,
                                                    Pool pool) {
  std::map<Layer, std::vector<float>> rows;
  if (pool == Pool::none) {
    for (const Extractor::Source& source : sources)
      extractor_->extract(source, [&](const Extractor::Piece& piece) {
        if (!piece.append_segments_to(rows[piece.layer]))
          fail_not_finite(facts(), piece.layer, source.track);
      });
    return rows;
  }
  std::set<Pooling> poolings;
  for (const Layer layer : layers_) {
    poolings.emplace(layer, 1);
    rows[layer].resize(sources.size() * width_of(layer, pool));
  }
  pool_tracks(*extractor_, sources, poolings, [&](size_t row, const PooledTrack& pooled) {
    for (const auto& [pooling, own] : pooled) {
      const int64_t width = width_of(pooling.first, pool);
      std::copy_n(own.begin(), width, &rows[pooling.first][row * width]);
    }
  });
  return rows;
}

}  // namespace mgc
