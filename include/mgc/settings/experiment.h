#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mgc/settings/table.h"

namespace mgc {

/// What a head is asked for: a track's one genre, or any number of them. It decides how labels are
/// read (Dataset), the targets and the loss (Objective), and the decision and metrics (Evaluation).
enum class Task { single_label, tagging };

// NOLINTBEGIN(bugprone-macro-parentheses, readability-redundant-string-init)
#define MGC_FIELD(stage, type, name, fallback, ...) type name = fallback;
#define MGC_OPTIONAL_FIELD(stage, type, name, ...) std::optional<type> name;

struct DataSettings {
  MGC_DATA_SETTINGS(MGC_FIELD)

  [[nodiscard]] Task task() const { return multi_label ? Task::tagging : Task::single_label; }
};

/// Without a model, the data are features already: a store, embeddings made elsewhere or a table.
struct FeatureSettings {
  MGC_FEATURE_SETTINGS(MGC_FIELD)
};

struct AdamSettings {
  MGC_ADAM_SETTINGS(MGC_FIELD)
};

struct HeadSettings {
  MGC_HEAD_SETTINGS(MGC_FIELD)
  MGC_ADAM_SETTINGS(MGC_OPTIONAL_FIELD)

  /// A head's `own` settings for Adam, but for those that are given here.
  [[nodiscard]] AdamSettings over(AdamSettings own) const;
  /// Into how many pieces a track is pooled; 0 if it is not.
  [[nodiscard]] int pooled_pieces() const { return pool == "none" ? 0 : pieces; }
  /// Gives them all, or none.
  void set(const std::optional<AdamSettings>& adam);
};

struct ProtocolSettings {
  MGC_PROTOCOL_SETTINGS(MGC_FIELD)
};

#undef MGC_FIELD
#undef MGC_OPTIONAL_FIELD
// NOLINTEND(bugprone-macro-parentheses, readability-redundant-string-init)

/// One head on the layers of one model, cross-validated. mgc/settings/table.h lists the fields.
struct Experiment {
  DataSettings data;
  FeatureSettings features;
  HeadSettings head;
  ProtocolSettings protocol;
  /// What a sweep's tables call the model.
  std::string name;

  [[nodiscard]] bool reads_audio() const { return !features.model.empty(); }
};

}  // namespace mgc
