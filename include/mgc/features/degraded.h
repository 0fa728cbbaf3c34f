#pragma once

// Features of degraded audio. Each degradation has an ordinary store inside that of the clean ones.

#include <set>

#include "mgc/features/extraction.h"
#include "mgc/features/source.h"

namespace mgc {

/// The degradations that a command asks for, with their noise recordings read and checked.
class Robustness {
 public:
  explicit Robustness(const ProtocolSettings& settings);

  [[nodiscard]] const std::vector<dsp::Degradation>& conditions() const { return conditions_; }
  /// One for each copy that `--augment` asks for.
  [[nodiscard]] std::vector<dsp::Degradation> copies(const std::string& augment) const;
  /// Both, without repeats.
  [[nodiscard]] std::vector<dsp::Degradation> all(const std::string& augment) const;

  /// Refuses masks without a spectrogram, and noise that is one of the screened tracks.
  void require_possible(const std::string& augment, const Dataset& dataset,
                        const ExtractorFacts& model) const;

 private:
  [[nodiscard]] std::vector<dsp::Degradation> parse(const std::string& list,
                                                    dsp::Degradation::Use use) const;

  std::shared_ptr<const dsp::NoiseSource> noise_;
  std::vector<dsp::Degradation> conditions_;
};

/// `--augment` in one spelling.
std::string augment_name(const std::string& augment);

/// Fit for a file name, and different for each recipe.
std::string degradation_id(const dsp::Degradation& degradation);
Json degraded_recipe(Json recipe, const dsp::Degradation& degradation);
FeatureStore degraded_store(const FeatureStore& clean, const dsp::Degradation& degradation);

/// Computes what the degradation's store inside `clean` lacks, and returns that store.
FeatureStore extract_degraded(const Dataset& dataset, Extractor& extractor,
                              const FeatureStore& clean, ExtractionRequest request,
                              const dsp::Degradation& degradation);

/// In the folder of each degradation's store.
inline constexpr std::string_view example_name = "example.safetensors";

}  // namespace mgc
