#include "features/external_source.h"
#include "mgc/core/hash.h"
#include "mgc/data/annotations.h"
#include "mgc/features/degraded.h"

namespace mgc {

FeatureForm FeatureForm::of(const Json& recipe) {
  if (recipe.contains("columns")) return {Kind::columns};
  if (!recipe.contains("rows_per_second")) return {};
  return {recipe.at("backend") == "waveform" ? Kind::waveform : Kind::spectrogram,
          recipe.at("rows_per_second")};
}

FeatureForm form_of(const std::vector<Manifest>& models) {
  const Manifest& first = models.front();
  FeatureForm form = FeatureForm::of(first.recipe);
  if (first.recipe.value("backend", "") == "native") {
    form.origin = {
        first.revision.empty() ? first.location : fmt::format("{}@{}", first.model, first.revision),
        first.recipe.value("checkpoint", ""), first.layers.front().name()};
  }
  for (const Manifest& model : models) {
    for (const Layer layer : model.layers) form.parts.push_back({layer.name(), model.width});
  }
  return form;
}

Json provenance_of(const Manifest& manifest) {
  Json provenance{{"revision", manifest.revision}, {"recipe", manifest.recipe}};
  if (!manifest.location.empty()) provenance["location"] = manifest.location;
  return provenance;
}

FeatureSource open_stored_features(const FeatureStore& store, const Manifest& manifest,
                                   const std::vector<Layer>& layers) {
  FeatureSource source{manifest.model, provenance_of(manifest), manifest.dataset, {}};
  source.provenance["folder"] = store.folder().string();
  for (const Layer layer : layers) {
    FeatureSet& features = source.layers.emplace_back();
    features.layer = layer.name();
    features.form = form_of({{manifest.model,
                              manifest.revision,
                              manifest.recipe,
                              manifest.width,
                              {layer},
                              {},
                              manifest.location}});
    features.columns = manifest.recipe.value("columns", features.columns);
    std::string keys;
    for (const Track& track : manifest.dataset.tracks) {
      if (!store.holds(manifest.recipe, layer, track)) {
        throw InputError(
            "{} is missing, damaged, or not the one that the manifest describes. Run "
            "`mgc extract` again.",
            store.file(layer, track).string());
      }
      features.files.push_back(
          {store.file(layer, track), FeatureStore::key(manifest.recipe, layer, track)});
      keys += features.files.back().key;
    }
    features.identity = hash_text(keys);
  }
  source.degraded = [store](const dsp::Degradation& degradation, const Dataset& /*tracks*/) {
    return degraded_store(store, degradation);
  };
  return source;
}

void drop_rare_genres(FeatureSource& source, size_t least) {
  const size_t tracks = source.dataset.tracks.size();
  const std::vector<size_t> kept = drop_rare_genres(source.dataset, least);
  if (kept.size() == tracks) return;
  for (FeatureSet& features : source.layers) {
    std::vector<FeatureSet::File> files;
    std::vector<float> rows;
    for (const size_t track : kept) {
      if (features.table)
        std::ranges::copy(features.table->values_of(track), std::back_inserter(rows));
      if (!features.table) files.push_back(std::move(features.files[track]));
    }
    features.files = std::move(files);
    if (features.table) features.table = matrix_of_rows(std::move(rows), kept.size());
  }
}

FeatureSource open_features(const fs::path& folder, const std::string& layers,
                            const fs::path& labels) {
  if (!fs::exists(folder)) throw InputError("{} does not exist.", folder.string());
  if (!fs::is_directory(folder))
    throw InputError("{} is not a folder of features.", folder.string());
  const FeatureStore store(folder);
  if (store.has_manifest() && labels.empty()) {
    Manifest manifest = store.read_manifest();
    if (manifest.layers.empty()) {
      throw InputError("{} has no whole layer. If `mgc extract` was interrupted, run it again.",
                       folder.string());
    }
    if (!manifest.is_current) read_artist_tags(manifest.dataset.tracks);
    return open_stored_features(store, manifest,
                                select_layers(layers, manifest.layers, folder.string()));
  }
  if (labels.empty() && !fs::exists(folder / "labels.csv")) {
    throw InputError(
        "{} has no manifest.json. If `mgc extract` was interrupted, run it again; for "
        "embeddings made elsewhere, give --labels.",
        folder.string());
  }
  if (layers != "all")
    throw InputError("--layers is for mgc's own stores, and cannot go with a file of labels.");
  return open_external_features(folder, labels.empty() ? folder / "labels.csv" : labels);
}

}  // namespace mgc
