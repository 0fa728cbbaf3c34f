#include "mgc/classifiers/classifier.h"

#include "classifiers/heads.h"
#include "mgc/core/registry.h"

namespace mgc {

std::vector<LabelledTrack> TrainingTask::without_holding_out() const {
  std::vector<LabelledTrack> all = train;
  if (validation_is_held_out) all.insert(all.end(), validation.begin(), validation.end());
  std::ranges::sort(all, {}, &LabelledTrack::track);
  return all;
}

Head find_head(const HeadSettings& settings) {
  static const std::map<std::string, Head (*)(HeadOptions&)> heads{
      {"ensemble", ensemble_head},   {"forest", forest_head}, {"knn", knn_head},
      {"logreg", logreg_head},       {"mlp", mlp_head},       {"naive-bayes", naive_bayes_head},
      {"paper-mlp", paper_mlp_head}, {"svm", svm_head},       {"tree", tree_head},
      {"xgboost", xgboost_head}};
  const std::string text = lower(settings.name);
  const size_t colon = std::min(text.find(':'), text.size());
  const auto found = heads.find(std::string(trim(text.substr(0, colon))));
  if (found == heads.end()) {
    throw InputError(
        "the head {} is unknown. The heads are: {}. Options follow colons, as in "
        "forest:trees=1000:depth=10.",
        settings.name, list_names(heads));
  }
  HeadOptions options(settings, text.substr(std::min(colon + 1, text.size())));
  Head head = found->second(options);
  const Json resolved = options.finish();
  if (head.options.is_null()) head.options = resolved;
  return head;
}

std::unique_ptr<Classifier> make_classifier(const Head& head, Preparation preparation,
                                            nn::Device device) {
  std::unique_ptr<Classifier> classifier =
      head.learns_several_labels ? head.make(device) : make_one_against_rest(head, device);
  if (preparation == Preparation::none) return classifier;
  return with_scaler(std::move(classifier), preparation == Preparation::standardise,
                     head.needs_validation);
}

void add_state(StoredTensors& whole, const std::string& prefix, StoredTensors&& part) {
  for (auto& [name, tensor] : part) whole[prefix + name] = std::move(tensor);
}

}  // namespace mgc
