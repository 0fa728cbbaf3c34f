#include "mgc/data/annotations.h"
#include "mgc/data/screening.h"
#include "mgc/experiment/plan.h"

namespace mgc {

Corpus::Corpus(const Experiment& experiment)
    : content_(experiment.reads_audio() ? LabelledFeatures{.dataset = load_audio(experiment.data)}
                                        : open_features(experiment.data, experiment.features.layers,
                                                        experiment.head.pooled_pieces())),
      skip_bad_(experiment.data.skip_bad) {}

void Corpus::suit(Experiment& experiment) const {
  experiment.data.multi_label = dataset().task() == Task::tagging;
  if (experiment.protocol.split == ProtocolSettings().split && has_test_data(dataset()))
    experiment.protocol.split = across_datasets;
}

void Corpus::screen(std::map<std::string, AudioFacts> known) {
  if (content_.layers.empty())
    screen_tracks(content_.dataset, {.skip_bad = skip_bad_, .known = std::move(known)});
  is_screened_ = true;
}

const Dataset& Corpus::usable_by(Extractor& extractor, const std::string& layers,
                                 const FeatureStore& store) {
  const ExtractorFacts& model = extractor.facts();
  const std::pair key{model.sample_rate, model.least_samples};
  if (const auto found = usable_.find(key); found != usable_.end()) return found->second;
  Dataset usable = dataset();
  if (is_screened_) {
    screen_tracks(usable, {model.sample_rate, model.least_samples, skip_bad_});
  } else {
    screen_for_extraction(usable, extractor, select_layers(layers, model.layers, model.model),
                          store, skip_bad_);
  }
  return usable_[key] = std::move(usable);
}

const Split& Corpus::split(const Dataset& usable, const Experiment& experiment, const Head& head) {
  const ProtocolSettings& protocol = experiment.protocol;
  const bool validates = protocol.validate || head.needs_validation;
  const std::tuple key{&usable, protocol.split, protocol.seed, validates, protocol.train_size};
  if (!splits_.contains(key)) {
    Split split = make_split(usable, protocol.split, protocol.seed, validates);
    if (protocol.train_size > 0) limit_training(split, usable, protocol.train_size, protocol.seed);
    splits_.emplace(key, std::move(split));
  }
  return splits_.at(key);
}

const Robustness& Corpus::robustness(const Experiment& experiment) {
  return robustness_.try_emplace(cache_key(experiment, Stage::degradations), experiment.protocol)
      .first->second;
}

}  // namespace mgc
