#include "mgc/prediction/refit.h"

#include "experiment/layer_folds.h"
#include "mgc/core/log.h"
#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
#include "mgc/features/fusion.h"
#include "prediction/from_run.h"
#include "prediction/inputs.h"

namespace mgc {
namespace {

// The run's own store serves if it still has the features. A sweep deletes its.
FeatureSource open_audio_features(const ChosenEntry& chosen, const ModelInput& input,
                                  const RunInputs& inputs, const fs::path& scratch) {
  const Json& config = chosen.results.at("config");
  const Json& recipe = input.extractor->facts().recipe;
  FeatureStore store(chosen.results.at("features").value("folder", ""));
  if (!store.has_manifest() || store.read_manifest().recipe != recipe)
    store = FeatureStore(chosen.folder / "features");
  const bool has_own = store.has_manifest() && store.read_manifest().recipe == recipe;
  if (!has_own && !config.contains("data"))
    throw InputError("the features of {} are gone or have changed. Extract them again into {}.",
                     chosen.folder.string(), plain_text(config.at("features")));
  if (!has_own) store = FeatureStore(scratch / "features");
  // Another run may since have put other tracks in a store that they share.
  Dataset dataset = config.contains("data") ? inputs.audio(config) : store.read_manifest().dataset;
  screen_for_extraction(dataset, *input.extractor, input.layers, store,
                        config.value("skip_bad", false));
  FeatureSource source = extract_source(dataset, input.extractor, store, input.layers);
  if (chosen.entry.contains("multi_label")) source.dataset.allow_several_genres();
  return source;
}

// The head is trained again on the columns that the run had, whatever mgc would choose today.
Json config_for_columns(Json config, const SavedModel& model) {
  const Json uses = model.description.value("/features/uses"_json_pointer, Json::object());
  for (const auto& [name, use] : uses.items()) {
    if ((use == "number" || use == "boolean" || use == "category") &&
        name.find(',') == std::string::npos)
      config["keep"] = config.value("keep", "") + "," + name;
  }
  return config;
}

// A network trains for as long as was best in the folds. A head that cannot be told so holds out
// validation tracks once more.
Fold fold_of_all(const Dataset& dataset, const Json& folds, TrainingSettings& settings) {
  std::vector<int> epochs;
  for (const Json& fold : folds) {
    if (fold.at("best_epoch").is_number() && !fold.contains("search"))
      epochs.push_back(fold["best_epoch"]);
  }
  std::ranges::sort(epochs);
  Fold all{
      std::vector<size_t>(dataset.tracks.size()), {}, {0}};  // a fold's files need a test track
  std::iota(all.train.begin(), all.train.end(), 0);
  if (epochs.size() == folds.size()) {
    settings.head.epochs = epochs[epochs.size() / 2];
  } else if (find_head(settings.head).needs_validation) {
    Dataset plain = dataset;
    for (Track& track : plain.tracks) track.partition.clear();
    const Fold drawn = make_split(plain, "holdout:85/15", settings.seed, false).front();
    all = {drawn.train, drawn.test, {0}};
  }
  for (auto* role : {&all.train, &all.validation})
    std::erase_if(*role,
                  [&](size_t track) { return dataset.tracks[track].partition == test_data; });
  return all;
}

}  // namespace

SavedModel refit_model(const fs::path& run, const ModelChoice& choice, const RunInputs& inputs,
                       const std::string& encoders, nn::Device device) {
  if (fs::is_regular_file(run))
    throw InputError("--refit needs a run, and {} is a file.", run.string());
  const ChosenEntry chosen = choose_entry(run, choice);
  SavedModel model = model_of(chosen);
  const fs::path scratch = chosen.folder / "refit";
  prepare_output_folder(scratch);
  interpret_json((chosen.folder / "results.json").string(), [&] {
    const Json& config = chosen.results.at("config");
    TrainingSettings settings = model.settings();
    settings.seed = chosen.entry.at("seed");
    settings.scale = chosen.entry.value("scale", settings.scale);
    settings.taxonomy = chosen.entry.value("taxonomy", 0);
    settings.augment = chosen.entry.value("augment", settings.augment);
    device.precision = nn::precision_named(chosen.entry.value("precision", "exact"));
    const std::vector<ModelInput> extractors = open_inputs(model, encoders, device);
    FeatureSource source = extractors.empty()
                               ? inputs.features(config_for_columns(config, model))
                               : open_audio_features(chosen, extractors[0], inputs, scratch);
    if (!config.contains("data")) {
      drop_rare_genres(source, config.value("min_tracks", 0));
      assign_groups(source.dataset, config.value("groups", "auto"));
    }
    if (!extractors.empty()) {
      Fusion fusion;
      for (const ModelInput& input : std::span(extractors).subspan(1))
        fusion.add(input.extractor, input.layers);
      fusion.join(source, {extractors[0].layers},
                  source.provenance.at("folder").get<std::string>());
    } else if (source.provenance.value("recipe", Json()) !=
               model.description["features"].value("recipe", Json())) {
      throw InputError("the columns of {} have changed since the run.", source.model);
    }
    if (describe_dataset(source.dataset).at("hash") != chosen.results.at("dataset").at("hash"))
      throw InputError("the tracks or labels have changed since {} was run. Run it again first.",
                       chosen.folder.string());
    const Split split{fold_of_all(source.dataset, chosen.entry.at("folds"), settings)};
    log_info("training on {}", count_of(split[0].train.size(), "track"));
    const Robustness robustness({.noise_folder = config.value("noise_dir", ""),
                                 .noise_seed = config.value("noise_seed", uint64_t{0})});
    const Json entry =
        LayerFolds({source, source.layers.front(), split, settings, robustness, device, scratch})
            .train();
    model.heads.clear();
    add_head(model, scratch, entry.at("folds").at(0));
  });
  FeatureStore(scratch / "features").remove();
  return model;
}

}  // namespace mgc
