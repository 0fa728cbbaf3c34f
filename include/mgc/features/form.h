#pragma once

#include "mgc/io/json.h"

namespace mgc {

/// What a track's rows are.
struct FeatureForm {
  /// `columns` are handcrafted features. Like a table's, they are on scales of their own.
  enum class Kind { embeddings, columns, table, waveform, spectrogram };

  /// Columns that come from one layer or one extractor.
  struct Part {
    std::string name;
    int64_t width = 0;
  };

  /// Where an encoder's frames come from.
  struct Origin {
    /// As --model takes it, with the revision pinned.
    std::string model;
    /// See hash_model.
    std::string checkpoint;
    std::string layer;
  };

  /// That of the first part.
  Kind kind = Kind::embeddings;
  /// For a waveform or a spectrogram.
  double rows_per_second = 0;
  std::vector<Part> parts;
  std::optional<Origin> origin;
  /// Such embeddings may be on any scale.
  bool is_from_elsewhere = false;

  /// Without the parts and the origin.
  static FeatureForm of(const Json& recipe);
};

}  // namespace mgc
