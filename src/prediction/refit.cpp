#include "mgc/core/log.h"
#include "mgc/data/annotations.h"
#include "mgc/experiment/run.h"
#include "prediction/from_run.h"

namespace mgc {
namespace {

// The run's own store serves if it still has the features. A sweep deletes its.
std::optional<FeatureStore> find_store(const ChosenResult& chosen, const Json& recipe) {
  for (const fs::path& folder :
       {fs::path(chosen.result.features.folder), chosen.folder / "features"}) {
    FeatureStore store = FeatureStore(folder).find(recipe);
    if (store.has_manifest() && store.read_manifest().recipe == recipe) return store;
  }
  return std::nullopt;
}

// The head is trained again on the columns that the run had, whatever mgc would choose today.
void keep_columns(DataSettings& data, const Json& uses) {
  for (const auto& [name, use] : uses.items()) {
    if ((use == "number" || use == "boolean" || use == "category") && !name.contains(','))
      data.keep += "," + name;
  }
}

// The median of the folds' best epochs, if the head can be told to train for so long.
std::optional<int> best_epochs(const std::vector<FoldResult>& folds) {
  std::vector<int> epochs;
  for (const FoldResult& fold : folds) {
    if (!fold.best_epoch || fold.findings.search) return std::nullopt;
    epochs.push_back(*fold.best_epoch);
  }
  std::ranges::sort(epochs);
  return epochs[epochs.size() / 2];
}

Fold fold_of_all(const Dataset& dataset, bool validates, uint64_t seed) {
  Fold all{std::vector<size_t>(dataset.tracks.size())};
  std::iota(all.train.begin(), all.train.end(), 0);
  if (validates) {
    Dataset plain = dataset;
    for (Track& track : plain.tracks) track.partition.clear();
    const Fold drawn = make_split(plain, "holdout:85/15", seed, false).front();
    all = {drawn.train, drawn.test};
  }
  for (auto* role : {&all.train, &all.validation})
    std::erase_if(*role,
                  [&](size_t track) { return dataset.tracks[track].partition == test_data; });
  log_info("training on {}", count_of(all.train.size(), "track"));
  return all;
}

}  // namespace

SavedModel refit_model(const fs::path& run, const ModelChoice& choice, const std::string& encoders,
                       nn::Device device) {
  if (fs::is_regular_file(run))
    throw InputError("--refit needs a run, and {} is a file.", run.string());
  const ChosenResult chosen = choose_result(run, choice);
  const Provenance& made = chosen.result.features;
  SavedModel model = model_of(chosen);
  const std::string source = chosen.folder / "results.json";
  Experiment experiment =
      interpret_json(source, [&] { return experiment_from(chosen.run.config, source); });
  experiment.features.layers = made.is_from_audio() ? chosen.result.layer : "";
  experiment.head.scale = chosen.result.is_standardised ? "standard" : "none";
  experiment.protocol.split = ProtocolSettings().split;
  experiment.protocol.conditions = ProtocolSettings().conditions;
  keep_columns(experiment.data, made.uses);
  const std::optional<int> epochs = best_epochs(chosen.result.folds);
  if (epochs) experiment.head.epochs = epochs;

  RunOptions options{chosen.folder / "refit", device};
  const std::vector<ModelInput> inputs = open_inputs(model, encoders, device);
  if (!inputs.empty()) {
    const std::optional<FeatureStore> store = find_store(chosen, inputs[0].recipe);
    if (!store && !experiment.reads_audio())
      throw InputError("the features of {} are gone or have changed. Extract them again into {}.",
                       chosen.folder.string(), experiment.data.path);
    if (store) options.features = store->folder();
    if (!experiment.reads_audio()) experiment.data.path = options.features;
    options.substitutes = {inputs[0].extractor, Fusion(std::span(inputs).subspan(1))};
  }
  options.substitutes.split = [&](const Dataset& dataset, const Json& recipe) -> Split {
    if (!made.table.empty() && recipe != made.recipe)
      throw InputError("the columns of {} have changed since the run.", made.table);
    if (DatasetSummary::of(dataset).hash != chosen.run.dataset.value_or(DatasetSummary()).hash)
      throw InputError("the tracks or labels have changed since {} was run. Run it again first.",
                       chosen.folder.string());
    return {fold_of_all(dataset, !epochs && find_head(experiment.head).needs_validation,
                        experiment.protocol.seed)};
  };
  add_head(model, options.out / run_experiment(experiment, options).results[0].folds[0].folder);
  FeatureStore(options.out / "features").remove();
  return model;
}

}  // namespace mgc
