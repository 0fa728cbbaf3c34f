#include "encoders/families.h"

#include "mgc/core/registry.h"

namespace mgc {

Family family_of(const ConfigReader& config) {
#define MGC_ROW(type, function, has_preprocessor, part) {type, {function, has_preprocessor, part}},
  static const std::map<std::string, Family> families{MGC_FAMILIES(MGC_ROW)};
#undef MGC_ROW
  // MuQ's config has no model_type.
  const auto type = config.get<std::string>(
      "model_type", config.has("w2v2_config") ? std::optional("muq") : std::nullopt);
  const auto family = families.find(type);
  if (family == families.end()) {
    throw InputError(
        "{} has the model_type {}; mgc runs {}. Export another to TorchScript to use it.",
        config.source(), type, list_names(families));
  }
  return family->second;
}

Architecture read_architecture(const ModelFiles& files) {
  const ConfigReader config(read_json(files.config), files.config.string());
  const Family family = family_of(config);
  if (!family.has_preprocessor) return family.read(config, config);
  const ConfigReader preprocessor(read_json(files.preprocessor), files.preprocessor.string());
  const bool is_nested = files.preprocessor.filename() == "processor_config.json";
  return family.read(config, is_nested ? preprocessor.section("feature_extractor") : preprocessor);
}

}  // namespace mgc
