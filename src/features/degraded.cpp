#include "mgc/features/degraded.h"

#include "features/extractors.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

void write_example(const Track& track, int rate, const dsp::Degradation& degradation,
                   const fs::path& path) {
  constexpr int64_t seconds = 6;
  const dsp::SpectrogramFormat format{
      .rate = rate, .fft = int64_t{rate} / 32 * 2, .hop = rate / 25, .mels = 64};
  const int64_t samples = std::min(track_length(track, rate), seconds * rate);
  StoredTensors tensors;
  for (const bool clean : {true, false}) {
    tensors[clean ? "clean" : "degraded"] = {
        {format.frames(samples), format.bands()},
        spectrogram_of({track, clean ? nullptr : &degradation}, samples, format, Filter::soxr)};
  }
  write_safetensors(path, tensors,
                    {{"mgc_format", "1"},
                     {"track", track.id},
                     {"sample_rate", std::to_string(rate)},
                     {"samples", std::to_string(samples)}});
}

}  // namespace

std::string degradation_id(const dsp::Degradation& degradation) {
  return file_name_from(degradation.name(), degradation.recipe().dump());
}

Json degraded_recipe(Json recipe, const dsp::Degradation& degradation) {
  if (recipe.contains("degradation"))
    throw InputError("these features are degraded already. Give the store of the clean ones.");
  recipe["degradation"] = degradation.recipe();
  return recipe;
}

FeatureStore degraded_store(const FeatureStore& clean, const dsp::Degradation& degradation) {
  return FeatureStore(clean.root() / "degraded" / degradation_id(degradation));
}

FeatureStore extract_degraded(const Dataset& dataset, Extractor& extractor,
                              const FeatureStore& clean, ExtractionRequest request,
                              const dsp::Degradation& degradation) {
  require_audible(degradation, extractor.facts());
  const FeatureStore store = degraded_store(clean, degradation);
  request.degradation = &degradation;
  FeatureStore used = extract_features(dataset, extractor, store, request).store;
  write_example(dataset.tracks.front(), extractor.facts().sample_rate, degradation,
                store.folder() / example_name);
  return used;
}

}  // namespace mgc
