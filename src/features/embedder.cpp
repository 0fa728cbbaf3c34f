#include "mgc/features/embedder.h"

#include "features/pooling.h"
#include "mgc/data/screening.h"

namespace mgc {
namespace {

std::vector<Extractor::Source> sources_of(const Dataset& dataset) {
  std::vector<Extractor::Source> sources;
  for (const Track& track : dataset.tracks) sources.push_back({track});
  return sources;
}

}  // namespace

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
  return embed(sources_of(screened), pool);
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
  for (const Layer layer : layers_) rows[layer].resize(sources.size() * width_of(layer, pool));
  embed(sources, pool, [&](size_t track, Layer layer, std::span<const float> row) {
    std::ranges::copy(row, &rows[layer][track * row.size()]);
  });
  return rows;
}

void Embedder::embed(const Dataset& screened, Pool pool, const Take& take) {
  embed(sources_of(screened), pool, take);
}

void Embedder::embed(std::span<const Extractor::Source> sources, Pool pool, const Take& take) {
  std::set<Pooling> poolings;
  for (const Layer layer : layers_) poolings.emplace(layer, 1);
  pool_tracks(*extractor_, sources, poolings, [&](size_t track, const PooledTrack& pooled) {
    for (const auto& [pooling, own] : pooled)
      take(track, pooling.first, std::span(own).first(width_of(pooling.first, pool)));
  });
}

}  // namespace mgc
