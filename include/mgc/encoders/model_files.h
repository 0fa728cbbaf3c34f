#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mgc/io/file.h"

namespace mgc {

class Plugin;

/// Where a model lies on disk.
struct ModelFiles {
  /// The hub id, or the path as it was given.
  std::string name;
  /// The hub's commit, or empty.
  std::string revision;
  /// Both are empty for a TorchScript file, and the second for a family that has none.
  fs::path config;
  fs::path preprocessor;
  /// One file, or the shards that hold the encoder. Empty if Download::settings left them on the
  /// hub.
  std::vector<fs::path> weights;
  /// In place of all files.
  std::shared_ptr<Plugin> plugin;
};

/// A row of configs/models.csv.
struct KnownModel {
  std::string name;
  std::string hub_id;
  /// Of its weights.
  std::string licence;
};

const std::vector<KnownModel>& known_models();

enum class Download {
  /// Only the two small JSON files, and only if the model is not in the cache.
  settings,
  if_missing,
  always
};

/// Finds a plug-in, a checkpoint folder, a TorchScript file, or a short name or hub id with an
/// optional `@revision`, and downloads it as `download` says.
ModelFiles locate_model(const std::string& model, Download download = Download::if_missing);

/// One spelling for each model, found without the network: a hub id for a short name, and a path
/// in its normal form.
std::string canonical_model_name(const std::string& model);

}  // namespace mgc
