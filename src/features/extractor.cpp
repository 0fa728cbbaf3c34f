#include "features/extractors.h"
#include "mgc/core/registry.h"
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
  if (!is_built_in(settings)) {
    const std::string near = did_you_mean(kind_of(settings), names_in(built_in));
    if (!near.empty() && !fs::exists(settings.model))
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

void Extractor::Piece::append_segments_to(std::vector<float>& values) const {
  const at::Tensor here = nn::to_host(segments);
  const std::span<const float> more = nn::values_of(here);
  values.insert(values.end(), more.begin(), more.end());
}

int64_t Extractor::length_of(const Source& source) const {
  const int64_t samples = track_length(source.track, facts().sample_rate);
  if (source.degradation == nullptr) return samples;
  return std::max(source.degradation->length(samples, source.track.audio.recording),
                  facts().least_samples);
}

Json on_any_processor(Json recipe) {
  recipe.erase("arithmetic");
  return recipe;
}

void require_audible(const dsp::Degradation& degradation, const ExtractorFacts& facts) {
  if (degradation.needs_spectrogram() && !facts.has_spectrogram)
    throw InputError(
        "{} masks a spectrogram, which logmel, stft, AST and MAEST have, and {} has not.",
        degradation.name(), facts.model);
}

}  // namespace mgc
