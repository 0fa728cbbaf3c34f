#include "mgc/encoders/encoder.h"

#include "encoders/native.h"
#include "encoders/torchscript.h"
#include "mgc/core/hash.h"
#include "mgc/encoders/plugin.h"

namespace mgc {

std::unique_ptr<Model> open_model(const ModelFiles& files) {
  if (files.plugin) return open_plugin_model(files.plugin);
  return files.config.empty() ? open_torchscript_model(files.weights.front())
                              : open_native_model(files);
}

std::string hash_model(const ModelFiles& files) {
  if (files.plugin) return hash_text(Json{files.name, files.plugin->version}.dump());
  std::string hashes;
  if (!files.config.empty()) hashes = hash_file(files.config);
  if (!files.preprocessor.empty()) hashes += hash_file(files.preprocessor);
  for (const fs::path& path : files.weights) hashes += hash_file(path);
  return hash_text(hashes);
}

ModelFiles locate_same_model(const std::string& model, const std::string& hash) {
  ModelFiles files = locate_model(model);
  if (hash_model(files) != hash)
    throw InputError(
        "{} is not the encoder that made these features: its weights or its settings differ.",
        model);
  return files;
}

}  // namespace mgc
