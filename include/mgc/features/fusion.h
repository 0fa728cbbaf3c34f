#pragma once
// Features that a head reads side by side: several layers, or those of several extractors.

#include "mgc/features/degraded.h"

namespace mgc {

/// Some layers of an extractor, or without one of the store in their `folder`.
struct ModelInput : Provenance {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  std::shared_ptr<Extractor> extractor;
};

/// The further features that --fuse names, such as `handcrafted+wavlm-large#10`.
class Fusion {
 public:
  explicit Fusion(std::span<const ModelInput> members) : members_(members.begin(), members.end()) {}
  /// Opens each model or store. "none" names nothing.
  Fusion(const Experiment& experiment, nn::Device device, Download download = Download::if_missing);

  [[nodiscard]] std::vector<Provenance> provenance() const {
    return {members_.begin(), members_.end()};
  }

  /// That of all the layers of `model` with these beside them, before any is extracted.
  [[nodiscard]] FeatureForm form_with(const Provenance& model) const;

  /// Replaces the source's layers by the `sets` of them, each with these features beside it. What
  /// is not in a store is extracted into `folder`, and with `pieces` only pooled.
  void join(LabelledFeatures& source, const std::vector<std::vector<Layer>>& sets, int64_t pieces,
            const fs::path& folder) const;

 private:
  std::vector<ModelInput> members_;
};

}  // namespace mgc
