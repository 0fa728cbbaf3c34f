#include "mgc/features/provenance.h"

#include "mgc/audio/resampler.h"

namespace mgc {

FeatureSettings Provenance::settings() const {
  const Json preprocessing = recipe.value("preprocessing", Json::object());
  FeatureSettings settings{.model = revision.empty() ? model : model + "@" + revision};
  settings.window = preprocessing.value("window_seconds", settings.window);
  settings.clip = preprocessing.value("clip_seconds", settings.clip);
  settings.max_seconds = recipe.value("max_seconds", settings.max_seconds);
  settings.ast_first_window = preprocessing.value("first_window_only", false);
  settings.precision = recipe.value("precision", settings.precision);
  for (const auto& [name, filter] : filters_by_name()) {
    if (recipe.at("resampler") == recipe_name(filter)) settings.resampler = name;
  }
  return settings;
}

FeatureForm FeatureForm::of(const Json& recipe) {
  if (recipe.contains("columns")) return {recipe.contains("backend") ? Kind::columns : Kind::table};
  if (!recipe.contains("backend") || recipe.at("backend") == outside_backend)
    return {.is_from_elsewhere = true};
  if (!recipe.contains("rows_per_second")) return {};
  return {recipe.at("backend") == "waveform" ? Kind::waveform : Kind::spectrogram,
          recipe.at("rows_per_second")};
}

FeatureForm form_of(const std::vector<Provenance>& models) {
  const Provenance& first = models.front();
  FeatureForm form = FeatureForm::of(first.recipe);
  if (first.recipe.value("backend", "") == "native") {
    form.origin = {
        first.revision.empty() ? first.location : fmt::format("{}@{}", first.model, first.revision),
        first.recipe.value("checkpoint", ""), first.layers.front().name()};
  }
  for (const Provenance& model : models) {
    for (const Layer layer : model.layers)
      form.parts.push_back({layer.name(), model.width_of(layer)});
  }
  return form;
}

}  // namespace mgc
