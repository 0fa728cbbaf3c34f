#pragma once

#include <string>
#include <vector>

#include "mgc/io/file.h"

namespace mgc {

/// Where a model lies on disk.
struct ModelFiles {
  /// The hub id, or the path as it was given.
  std::string name;
  /// The hub's commit, or empty.
  std::string revision;
  /// Both are empty for a TorchScript file.
  fs::path config;
  fs::path preprocessor;
  /// One file, or the shards.
  std::vector<fs::path> weights;
};

enum class Refresh { if_missing, always };

/// Finds a checkpoint folder, a TorchScript file, or a short name or hub id with an optional
/// `@revision`, and downloads it as `refresh` says.
ModelFiles locate_model(const std::string& model, Refresh refresh = Refresh::if_missing);

}  // namespace mgc
