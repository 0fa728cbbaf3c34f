#include "mgc/experiment/plan.h"

#include "mgc/core/hash.h"

namespace mgc {

Fault Fault::of(const std::exception& error) {
  return {std::string(message_of(error)),
          dynamic_cast<const NoRoom*>(&error) != nullptr       ? Kind::no_room
          : dynamic_cast<const InputError*>(&error) != nullptr ? Kind::bad_input
                                                               : Kind::other};
}

Plan::Plan(Corpus& corpus, const Experiment& experiment, nn::Device device, const fs::path& store,
           Download download, Substitutes substitutes)
    : corpus_(corpus),
      device_{device.index, nn::precision_named(experiment.features.precision)},
      download_(download),
      substitutes_(std::move(substitutes)),
      model_(corpus.features().provenance),
      dataset_(&corpus.dataset()) {
  if (!experiment.reads_audio()) substitutes_.extractor = nullptr;
  if (!experiment.reads_audio()) return;
  if (!substitutes_.extractor)
    substitutes_.extractor = make_extractor(experiment.features, device_, download);
  model_ = extractor()->facts();
  // What is wrong with these should show before the audio is decoded.
  if (!corpus.is_screened()) fusion_for(experiment);
  static_cast<void>(corpus.robustness(experiment).copies(experiment.head.augment));
  dataset_ = &corpus.usable_by(*extractor(), experiment.features.layers, FeatureStore(store));
  extractor()->match(*dataset_);
}

int64_t Plan::rows(Layer layer) const {
  return extractor() == nullptr ? std::ssize(dataset_->tracks)
                                : count_segments(*dataset_, *extractor(), layer);
}

uint64_t Plan::bytes(Layer layer) const {
  return rows(layer) * extractor()->facts().row_bytes(layer);
}

MatrixSize Plan::loaded(const Job& job, size_t training) const {
  return job.trainings[training].loaded(
      rows(job.layer_sets.empty() ? Layer() : job.layer_sets[training][0]));
}

const Fusion& Plan::fusion_for(const Experiment& experiment) {
  if (substitutes_.fusion) return *substitutes_.fusion;
  const std::pair key{experiment.head.fuse, experiment.head.pooled_pieces()};
  return fusions_.try_emplace(key, experiment, device_, download_).first->second;
}

void Plan::check(Job& job) {
  const Experiment& experiment = job.experiment;
  const HeadSettings& settings = experiment.head;
  const Head head = find_head(settings);
  job.layers = select_layers(experiment.features.layers, model_.layers, model_.model);
  job.robustness = &corpus_.robustness(experiment);
  job.fusion = &fusion_for(experiment);
  if (const size_t genres = dataset_->classes().size();
      static_cast<size_t>(settings.taxonomy) > genres)
    throw InputError("--taxonomy asks for {} classes, and there are only {} genres.",
                     settings.taxonomy, genres);
  if (substitutes_.split) own_split_ = substitutes_.split(*dataset_, model_.recipe);
  job.split = substitutes_.split ? &own_split_ : &corpus_.split(*dataset_, experiment, head);
  if (model_.is_from_audio()) {
    job.layer_sets = select_layer_sets(experiment.features.layers, model_.layers, model_.model);
    for (Provenance part = model_; const std::vector<Layer>& set : job.layer_sets) {
      part.layers = set;
      job.trainings.emplace_back(settings, head, job.fusion->form_with(part), *dataset_, *job.split,
                                 device_);
    }
  } else if (!job.fusion->provenance().empty() || !job.robustness->all(settings.augment).empty()) {
    throw InputError("--fuse, --augment and --conditions need audio, and {} holds only features.",
                     model_.model);
  } else {
    job.trainings.emplace_back(settings, head, corpus_.features().layers.front()->form, *dataset_,
                               *job.split, device_);
  }
  const bool has_weights = extractor() == nullptr || extractor()->facts().has_weights;
  for (size_t index = 0; index < job.trainings.size(); ++index) {
    // Of stored features, only a table's size is known before they are loaded.
    if (extractor() != nullptr ? has_weights || !head.cost.large_network : !model_.table.empty())
      job.trainings[index].require_manageable(loaded(job, index));
  }
  if (extractor() != nullptr)
    job.robustness->require_possible(settings.augment, *dataset_, extractor()->facts());
  if (has_weights) job.inputs = hash_inputs(job);
}

std::string Plan::hash_inputs(const Job& job) const {
  Json inputs = Json::array({model_.is_from_audio()
                                 ? on_any_processor(model_.recipe)
                                 : Json{{"values", corpus_.features().layers.front()->identity}}});
  for (const Provenance& fused : job.fusion->provenance())
    inputs.push_back({on_any_processor(fused.recipe), fused.layers});
  for (const Fold& fold : *job.split) inputs.push_back({fold.train, fold.validation, fold.test});
  for (const dsp::Degradation& copy : job.robustness->copies(job.experiment.head.augment))
    inputs.push_back(copy.recipe());
  if (const int revision = job.trainings.front().head().revision; revision > 0)
    inputs.push_back(revision);
  return hash_text(inputs.dump());
}

void Plan::require_memory(const Job& job) const {
  for (size_t index = 0; extractor() != nullptr && index < job.trainings.size(); ++index)
    job.trainings[index].require_memory(loaded(job, index));
}

std::vector<Layer> pending_layers(const std::vector<Job>& jobs) {
  std::set<Layer> layers;
  for (const Job& job : jobs) {
    if (job.is_pending()) layers.insert(job.layers.begin(), job.layers.end());
  }
  return {layers.begin(), layers.end()};
}

PooledPass plan_pooled_pass(const std::vector<Job>& jobs,
                            const std::function<bool(Layer)>& has_frames) {
  std::set<Layer> as_frames;
  for (const Job& job : jobs) {
    if (job.is_pending() && job.experiment.head.pooled_pieces() == 0)
      as_frames.insert_range(job.layers);
  }
  const auto is_there = [&](Layer layer) { return as_frames.contains(layer) || has_frames(layer); };
  PooledPass pass;
  std::set<Layer> layers;
  for (const Job& job : jobs) {
    if (!job.is_pending() || std::ranges::all_of(job.layers, is_there)) continue;
    pass.jobs.push_back(&job);
    pass.pieces.insert(job.experiment.head.pooled_pieces());
    layers.insert_range(job.layers);
  }
  pass.layers.assign_range(layers);
  return pass;
}

bool joins_layers(const std::vector<Job>& jobs) {
  return std::ranges::any_of(
      jobs, [](const Job& job) { return job.is_pending() && job.layers.size() > 1; });
}

}  // namespace mgc
