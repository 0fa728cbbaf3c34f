#pragma once

#include "mgc/encoders/layer.h"
#include "mgc/features/form.h"
#include "mgc/io/fields.h"
#include "mgc/settings/experiment.h"

namespace mgc {

/// The `backend` in the recipe of embeddings that were made elsewhere, and stand for a model.
inline const std::string outside_backend = "embeddings";

/// How features are made, as extractors, stores, results and models tell it.
struct Provenance {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  std::string model;
  /// All that the values depend on, the audio aside. A table's has only its columns, and embeddings
  /// that were made elsewhere have none.
  Json recipe;
  int64_t width = 0;
  /// Ascending.
  std::vector<Layer> layers;
  /// An encoder's commit on the hub, or else its absolute path.
  std::string revision;
  std::string location;
  /// Of a store, or of other embeddings with their labels.
  std::string folder;
  std::string labels;
  /// A table, with what each column became.
  std::string table;
  Json uses;
  /// Those of --fuse.
  std::vector<Provenance> fused;
  /// By their names, the layers that have another width.
  std::map<std::string, int64_t> other_widths;
  /// The blocks below `final`, or 0 if that is not known.
  int depth = 0;

  [[nodiscard]] int64_t width_of(Layer layer) const {
    const auto other = other_widths.find(layer.name());
    return other == other_widths.end() ? width : other->second;
  }
  [[nodiscard]] bool is_from_audio() const { return recipe.contains("backend"); }
  /// For features that are: the settings that make them again.
  [[nodiscard]] FeatureSettings settings() const;
};

inline void to_json(Json& json, Layer layer) {
  json = layer.name();
}

inline void from_json(const Json& json, Layer& layer) {
  layer = Layer::parse(json.get<std::string>());
}

void fields(auto& io, Provenance& made) {
  io.optional("model", made.model);
  io.optional("location", made.location);
  io.optional("recipe", made.recipe);
  if (made.is_from_audio()) io("revision", made.revision);
  io.optional("folder", made.folder);
  io.optional("labels", made.labels);
  io.optional("width", made.width);
  io.optional("other_widths", made.other_widths);
  io.optional("depth", made.depth);
  io.optional("table", made.table);
  io.optional("uses", made.uses);
  io.optional("fused", made.fused);
  io.optional("layers", made.layers);
}

/// That of all the layers of these models, side by side.
FeatureForm form_of(const std::vector<Provenance>& models);

}  // namespace mgc
