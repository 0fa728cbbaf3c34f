#pragma once

#include "mgc/audio/recording.h"
#include "mgc/features/extractor.h"
#include "mgc/features/source.h"

namespace mgc {

/// A model that stays loaded, and embeds files and recordings that have no labels.
class Embedder {
 public:
  Embedder(const FeatureSettings& settings, nn::Device device);

  [[nodiscard]] const ExtractorFacts& facts() const { return extractor_->facts(); }
  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }

  /// The files as tracks that the model can take, in order. See `screen_tracks`.
  [[nodiscard]] Dataset screen(const std::vector<fs::path>& files, bool skip_bad) const;

  /// For each layer its rows: one for each source, or without a pool their frames, end to end.
  std::map<Layer, std::vector<float>> embed(const Dataset& screened, Pool pool);
  std::map<Layer, std::vector<float>> embed(const Recording& recording, Pool pool);
  /// With a `pool`, for a caller that has a place for each row.
  using Take = std::function<void(size_t track, Layer, std::span<const float>)>;
  void embed(const Dataset& screened, Pool pool, const Take& take);
  [[nodiscard]] int64_t width_of(Layer layer, Pool pool) const {
    return Segmenting{.pool = pool}.loaded({1, facts().width_of(layer)}, 1).width;
  }

 private:
  std::map<Layer, std::vector<float>> embed(std::span<const Extractor::Source> sources, Pool pool);
  void embed(std::span<const Extractor::Source> sources, Pool pool, const Take& take);

  std::unique_ptr<Extractor> extractor_;
  std::vector<Layer> layers_;
};

}  // namespace mgc
