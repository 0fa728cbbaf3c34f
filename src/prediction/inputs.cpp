#include "mgc/core/text.h"
#include "mgc/encoders/plugin.h"
#include "mgc/prediction/saved_model.h"

namespace mgc {
namespace {

void require_same_recipe(const Json& trained, const ExtractorFacts& facts,
                         const SavedModel& model) {
  if (on_any_processor(trained) == on_any_processor(facts.recipe)) return;
  throw InputError(
      "{} was trained on another encoder than {}: {}. Give the one that it was trained on as "
      "--model.",
      model.source, facts.model,
      trained.value("checkpoint", "") != facts.recipe.value("checkpoint", "")
          ? "their weights, settings or versions differ"
          : "they prepare the audio in different ways");
}

}  // namespace

std::vector<ModelInput> open_inputs(const SavedModel& model, const std::string& places,
                                    nn::Device device) {
  std::vector<std::string> moved =
      fs::exists(places) ? std::vector{places} : split_list(places, '+');
  std::erase_if(moved, find_plugin);
  std::vector<Provenance> all = model.features.fused;
  if (model.features.is_from_audio()) all.insert(all.begin(), model.features);
  std::vector<ModelInput> inputs;
  for (const Provenance& features : all) {
    FeatureSettings settings = interpret_json(model.source, [&] { return features.settings(); });
    if (fs::exists(features.location)) settings.model = features.location;
    if (features.recipe.value("backend", "") == plugin_backend) {
      if (!find_plugin(settings.model))
        throw InputError(
            "{} was trained on the plug-in {}. Give that as the model of mgc.Predictor, in Python.",
            model.source, settings.model);
    } else if (features.recipe.contains("checkpoint") && !moved.empty()) {
      settings.model = moved.front();
      moved.erase(moved.begin());
    } else if (!features.location.empty() && !fs::exists(settings.model)) {
      throw InputError("{} needs its encoder, which was at {}. Give its place as --model.",
                       model.source, features.location);
    }
    const std::shared_ptr<Extractor> extractor = make_extractor(settings, device);
    const ExtractorFacts& facts = extractor->facts();
    require_same_recipe(features.recipe, facts, model);
    const std::string layers =
        inputs.empty() ? model.experiment.features.layers : name_of(features.layers);
    inputs.emplace_back(ModelInput{facts, extractor}).layers =
        select_layers(layers, facts.layers, facts.model);
  }
  if (!moved.empty())
    throw InputError("{} has no encoder for --model {} to stand for.", model.source, moved.front());
  return inputs;
}

}  // namespace mgc
