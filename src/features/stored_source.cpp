#include "features/pooled_files.h"
#include "features/sources.h"
#include "mgc/core/hash.h"
#include "mgc/core/registry.h"
#include "mgc/data/annotations.h"
#include "mgc/features/degraded.h"

namespace mgc {
namespace {

// Null for a head that reads frames.
std::shared_ptr<const PooledFiles> open_pooled(const FeatureStore& store, const Json& recipe,
                                               int64_t pieces) {
  return pieces > 0 ? std::make_shared<PooledFiles>(store, recipe) : nullptr;
}

class StoredFeatures : public FeatureSource {
 public:
  StoredFeatures(FeatureStore store, std::shared_ptr<const Manifest> manifest, Layer own,
                 int64_t pieces, std::shared_ptr<const PooledFiles> pooled, DegradedStores degraded)
      : store_(std::move(store)),
        manifest_(std::move(manifest)),
        layer_(own),
        pieces_(pieces),
        pooled_(std::move(pooled)),
        degraded_(std::move(degraded)),
        keys_(manifest_->dataset.tracks.size()) {
    layer = own.name();
    Provenance made = *manifest_;
    made.layers = {own};
    form = form_of({made});
  }

  /// Until then a track is left out. Returns whether the store has its file.
  bool include(size_t track, const Json& recipe) {
    const Track& own = manifest_->dataset.tracks[track];
    keys_[track] = FeatureStore::key(recipe, layer_, own);
    return is_pooled(own) || store_.holds(recipe, layer_, own);
  }

  void include_all() {
    for (size_t track = 0; track < tracks(); ++track) {
      if (include(track, manifest_->recipe)) continue;
      throw InputError(
          "{} is missing, damaged, or made from other audio. Run `mgc extract` on this data again.",
          file_of(track).string());
    }
    identity = identity_of(*manifest_, layer_);
  }

  [[nodiscard]] size_t tracks() const override { return keys_.size(); }

  [[nodiscard]] std::vector<TrackRows> open(size_t track) const override {
    if (keys_[track].empty()) return {};
    const Track& own = manifest_->dataset.tracks[track];
    if (!is_pooled(own)) return {open_track_file(file_of(track), keys_[track])};
    return {{.size = {pieces_, manifest_->width_of(layer_)},
             .name = own.id,
             .pool = [&, files = pooled_](int64_t pieces) {
               return files->read({layer_, pieces}, own);
             }}};
  }

  [[nodiscard]] DegradedFeatures degraded(const dsp::Degradation& degradation,
                                          const std::set<size_t>& wanted) const override {
    const std::vector<Track>& all = manifest_->dataset.tracks;
    Dataset subset;
    for (const size_t track : wanted) subset.tracks.push_back(all[track]);
    const Json recipe = degraded_recipe(manifest_->recipe, degradation);
    const FeatureStore store = degraded_ ? degraded_(degradation, subset)
                                         : degraded_store(store_, degradation).find(recipe);
    auto features = std::make_shared<StoredFeatures>(store, manifest_, layer_, pieces_,
                                                     open_pooled(store, recipe, pieces_), nullptr);
    for (const size_t track : wanted) {
      if (features->include(track, recipe)) continue;
      throw InputError(
          "the store has no features of {} under {}. Give `mgc extract` the same --augment, "
          "--conditions, --noise-dir and --noise-seed.",
          all[track].id, degradation.name());
    }
    return {features, degraded_store(store_, degradation).folder() / example_name};
  }

 private:
  [[nodiscard]] bool is_pooled(const Track& track) const {
    return pooled_ && pooled_->holds({layer_, pieces_}, track);
  }

  [[nodiscard]] fs::path file_of(size_t track) const {
    return store_.file(layer_, manifest_->dataset.tracks[track]);
  }

  FeatureStore store_;
  std::shared_ptr<const Manifest> manifest_;
  Layer layer_;
  int64_t pieces_;
  std::shared_ptr<const PooledFiles> pooled_;
  DegradedStores degraded_;
  std::vector<std::string> keys_;
};

LabelledFeatures open_store(const DataSettings& data, const std::string& layers, int64_t pieces) {
  const FeatureStore store = FeatureStore(data.path).hold();
  Manifest manifest = store.read_manifest();
  manifest.layers = manifest.layers_for(pieces);
  if (manifest.layers.empty() && !manifest.pooled.empty()) {
    throw InputError(
        "{} holds only pooled features. Give --pool mean or --pool meanstd with --pieces {}, or "
        "store the frames with `mgc extract`.",
        data.path, list_names(manifest.pooled));
  }
  if (manifest.layers.empty()) {
    throw InputError("{} has no whole layer. If `mgc extract` was interrupted, run it again.",
                     data.path);
  }
  if (!manifest.is_current) read_artist_tags(manifest.dataset.tracks);
  manifest.layers = select_layers(layers, manifest.layers, data.path);
  annotate(manifest.dataset, data);
  return open_stored_features(store, manifest, pieces);
}

}  // namespace

std::string identity_of(const Manifest& manifest, Layer layer) {
  std::string keys;
  for (const Track& track : manifest.dataset.tracks)
    keys += FeatureStore::key(manifest.recipe, layer, track);
  return hash_text(keys);
}

LabelledFeatures open_stored_features(const FeatureStore& store, const Manifest& manifest,
                                      int64_t pieces, const DegradedStores& degraded) {
  LabelledFeatures opened{manifest, manifest.dataset};
  opened.provenance.folder = store.folder();
  const auto shared = std::make_shared<const Manifest>(manifest);
  const auto pooled = open_pooled(store, manifest.recipe, pieces);
  for (const Layer layer : manifest.layers) {
    auto features =
        std::make_shared<StoredFeatures>(store, shared, layer, pieces, pooled, degraded);
    features->include_all();
    opened.layers.push_back(std::move(features));
  }
  return opened;
}

LabelledFeatures open_features(const DataSettings& data, const std::string& layers,
                               int64_t pieces) {
  const fs::path path = data.path;
  if (fs::is_regular_file(path)) {
    if (!data.labels.empty())
      throw InputError("--labels is not for a table. For its column of genres, give --label.");
    if (layers != "all" && layers != "final")
      throw InputError("{} is a table, which has no layers.", data.path);
    return open_table(data);
  }
  if (!fs::exists(path)) throw InputError("{} does not exist.", data.path);
  if (!fs::is_directory(path)) throw InputError("{} is not a folder of features.", data.path);
  if (data.labels.empty() && FeatureStore(path).has_manifest())
    return open_store(data, layers, pieces);
  if (data.labels.empty() && !fs::exists(path / "labels.csv")) {
    throw InputError(
        "{} has no manifest.json. If `mgc extract` was interrupted, run it again; for "
        "embeddings made elsewhere, give --labels.",
        data.path);
  }
  if (layers != "all")
    throw InputError("--layers is for mgc's own stores, and cannot go with a file of labels.");
  return open_embeddings(data);
}

}  // namespace mgc
