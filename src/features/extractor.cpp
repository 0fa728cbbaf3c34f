#include "features/extractors.h"
#include "mgc/core/finite.h"
#include "mgc/core/registry.h"
#include "mgc/encoders/plugin.h"
#include "mgc/io/named_options.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

const std::map<std::string, std::unique_ptr<Extractor> (*)(const FeatureSettings&)> built_in{
    {"handcrafted", make_handcrafted_extractor},
    {"logmel", make_logmel_extractor},
    {"stft", make_stft_extractor},
    {"waveform", make_waveform_extractor}};

std::string kind_of(const FeatureSettings& settings) {
  return NamedOptions("model", settings.model).kind();
}

std::unique_ptr<Extractor> open_extractor(const FeatureSettings& settings, nn::Device device,
                                          Download download) {
  if (!is_built_in(settings)) {
    const std::string near = did_you_mean(kind_of(settings), names_in(built_in));
    if (!near.empty() && !fs::exists(settings.model) && !find_plugin(settings.model))
      throw InputError("there is no model {}.{}", settings.model, near);
    device.precision = nn::precision_named(settings.precision);
    return make_encoder_extractor(settings, device, download);
  }
  if (settings.window != FeatureSettings().window ||
      (settings.clip > 0 && !is_handcrafted(settings))) {
    throw InputError(
        "--window is for encoders. For clips, handcrafted features take --clip SECONDS, and a "
        "network takes them as in --head poonia-cnn:clip=3.");
  }
  return built_in.at(kind_of(settings))(settings);
}

}  // namespace

bool is_handcrafted(const FeatureSettings& settings) {
  return kind_of(settings) == "handcrafted";
}

bool is_built_in(const FeatureSettings& settings) {
  return built_in.contains(kind_of(settings));
}

std::string resolve_resampler(const FeatureSettings& settings) {
  if (settings.resampler != "auto") return settings.resampler;
  if (is_built_in(settings)) return "soxr";  // as librosa.load
  return settings.precision == "fast" ? "soxr-steep" : "libsamplerate";
}

std::unique_ptr<Extractor> make_extractor(const FeatureSettings& settings, nn::Device device,
                                          Download download) {
  if (is_from_elsewhere(settings)) return make_outside_extractor(settings.model);
  std::unique_ptr<Extractor> extractor = open_extractor(settings, device, download);
  if (settings.max_seconds > 0) extractor->hear_at_most(settings.max_seconds);
  return extractor;
}

void Extractor::hear_at_most(double seconds) {
  most_samples_ = std::llround(seconds * facts_.sample_rate);
  if (most_samples_ < facts_.least_samples) {
    throw InputError("--max-seconds {} leaves {} samples, and {} needs at least {}.", seconds,
                     most_samples_, facts_.model, facts_.least_samples);
  }
  facts_.recipe["max_seconds"] = seconds;
}

bool Extractor::Piece::append_segments_to(std::vector<float>& values) const {
  const at::Tensor here = nn::to_host(segments);
  const std::span<const float> more = nn::values_of(here);
  values.insert(values.end(), more.begin(), more.end());
  return all_finite(more);
}

int64_t Extractor::length_of(const Source& source) const {
  int64_t samples = track_length(source.track, facts_.sample_rate);
  if (source.degradation != nullptr)
    samples = std::max(source.degradation->length(samples, source.track.audio.recording),
                       facts_.least_samples);
  return std::min(samples, most_samples_);
}

Json on_any_processor(Json recipe) {
  recipe.erase("arithmetic");
  return recipe;
}

void fail_not_finite(const ExtractorFacts& facts, Layer layer, const Track& track) {
  throw InputError(
      "{} gives NaN or infinity at layer {} for {}, which is not stored. Check the model's "
      "weights, and the level of the audio.",
      facts.model, layer.name(), track.source.string());
}

void require_audible(const dsp::Degradation& degradation, const ExtractorFacts& facts) {
  if (FeatureForm::of(facts.recipe).is_from_elsewhere)
    throw InputError("{} degrades audio, and {} holds embeddings that were made elsewhere.",
                     degradation.name(), facts.model);
  if (degradation.needs_spectrogram() && !facts.has_spectrogram)
    throw InputError(
        "{} masks a spectrogram, which logmel, stft, AST and MAEST have, and {} has not.",
        degradation.name(), facts.model);
}

}  // namespace mgc
