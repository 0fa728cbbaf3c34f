#include "mgc/classifiers/classifier.h"

#include "classifiers/network.h"
#include "mgc/core/registry.h"

namespace mgc {

Json to_json(const HeadSettings& head) {
  return {{"epochs", head.epochs},
          {"patience", head.patience},
          {"batch_size", head.batch_size},
          {"dropout", head.dropout},
          {"learning_rate", head.learning_rate},
          {"double_softmax", head.double_softmax},
          {"test_in_training_mode", head.test_in_training_mode}};
}

std::unique_ptr<Classifier> make_classifier(const HeadSettings& settings, nn::Device device) {
  static const std::map<std::string, NetworkFactory> networks{{"mlp", make_mlp},
                                                              {"paper-mlp", make_paper_mlp}};
  const auto found = networks.find(settings.name);
  if (found == networks.end()) {
    throw InputError("the head {} is unknown. The heads are: {}.", settings.name,
                     list_names(networks));
  }
  return make_trainer(found->second, settings, device);
}

}  // namespace mgc
