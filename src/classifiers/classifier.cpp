#include "mgc/classifiers/classifier.h"

#include "classifiers/network.h"
#include "mgc/core/registry.h"

namespace mgc {

std::unique_ptr<Classifier> make_classifier(const HeadSettings& settings, nn::Device device) {
  static const std::map<std::string, NetworkFactory> networks{{"mlp", make_mlp}};
  const auto found = networks.find(settings.name);
  if (found == networks.end()) {
    throw InputError("the head {} is unknown. The heads are: {}.", settings.name,
                     list_names(networks));
  }
  return make_trainer(found->second, settings, device);
}

}  // namespace mgc
