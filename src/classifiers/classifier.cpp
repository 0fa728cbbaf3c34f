#include "mgc/classifiers/classifier.h"

#include "classifiers/heads.h"
#include "mgc/core/registry.h"
#include "mgc/settings/option.h"

namespace mgc {

void to_json(Json& json, const Epoch& epoch) {
  json = {{"train_loss", epoch.train_loss},
          {"validation_loss", epoch.validation_loss},
          {"validation_accuracy", epoch.validation_accuracy},
          {"seconds", epoch.seconds}};
}

void from_json(const Json& json, Epoch& epoch) {
  const auto number = [&](const char* key) {
    return json.at(key).is_null() ? NAN : json[key].get<double>();
  };
  epoch = {number("train_loss"), number("validation_loss"), number("validation_accuracy"),
           number("seconds")};
}

std::vector<LabelledTrack> TrainingTask::without_holding_out() const {
  std::vector<LabelledTrack> all = train;
  if (validation_is_held_out) all.insert(all.end(), validation.begin(), validation.end());
  std::ranges::sort(all, {}, &LabelledTrack::track);
  return all;
}

Head find_head(const HeadSettings& settings) {
#define MGC_ENTRY(name) {flag_of(#name).substr(2), name##_head},
  static const std::map<std::string, Head (*)(HeadOptions&)> heads{MGC_HEADS(MGC_ENTRY)};
#undef MGC_ENTRY
  // Heads that hold other heads nest no deeper than their names are long.
  if (settings.name.size() > 2000)
    throw InputError("the name of a head may have 2,000 characters at most.");
  HeadOptions options(settings);
  const auto found = heads.find(options.kind());
  if (found == heads.end()) {
    throw InputError(
        "the head {} is unknown. The heads are: {}. Options follow colons, as in "
        "forest:trees=1000:depth=10.{}",
        settings.name, list_names(heads), did_you_mean(options.kind(), names_in(heads)));
  }
  Head head = found->second(options);
  const Json resolved = options.finish();
  if (head.options.is_null()) head.options = resolved;
  return head;
}

std::unique_ptr<Classifier> make_classifier(const Head& head, Preparation preparation, Task task,
                                            nn::Device device) {
  std::unique_ptr<Classifier> classifier = head.learns_tags || task == Task::single_label
                                               ? head.make(device)
                                               : make_one_against_rest(head, device);
  if (preparation == Preparation::none) return classifier;
  return with_scaler(std::move(classifier), preparation == Preparation::standardise, head, device);
}

std::vector<float> mean_probabilities(size_t count,
                                      const std::function<std::vector<float>(size_t)>& ask) {
  std::vector<float> mean;
  for (size_t index = 0; index < count; ++index) {
    const std::vector<float> own = ask(index);
    mean.resize(own.size());
    for (size_t at = 0; at < own.size(); ++at) mean[at] += own[at] / static_cast<float>(count);
  }
  return mean;
}

}  // namespace mgc
