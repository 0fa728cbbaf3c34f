#pragma once

#include "mgc/features/extractor.h"
#include "mgc/features/source.h"

namespace mgc {

struct EmbedRequest {
  /// Audio files, and folders of them.
  std::vector<std::string> audio;
  FeatureSettings features;
  Pool pool = Pool::mean;
  bool skip_bad = false;
  /// A .npy, .safetensors or .csv file.
  fs::path out;
};

/// Writes one matrix with a row for each file, in which the layers stand side by side. Returns its
/// size.
MatrixSize embed_files(const EmbedRequest& request, nn::Device device);

/// The file that names the rows of a .npy or .safetensors matrix.
inline fs::path names_beside(fs::path matrix) {
  return matrix += ".txt";
}

}  // namespace mgc
