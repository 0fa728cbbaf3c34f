#include "features/extractors.h"
#include "mgc/core/text.h"

namespace mgc {

bool ExtractorSettings::is_handcrafted() const {
  return lower(model) == "handcrafted";
}

std::string resolve_resampler(const ExtractorSettings& settings, nn::Precision precision) {
  if (settings.resampler != "auto") return settings.resampler;
  if (settings.is_handcrafted()) return "soxr";  // as librosa.load
  return precision == nn::Precision::fast ? "soxr-steep" : "libsamplerate";
}

std::unique_ptr<Extractor> make_extractor(const ExtractorSettings& settings, nn::Device device,
                                          Download download) {
  if (settings.is_handcrafted()) return make_handcrafted_extractor(settings);
  return make_encoder_extractor(settings, device, download);
}

TrackReader::TrackReader(const Track& track, Resampling resampling, AudioCache* cache)
    : track_(track),
      windows_(cache != nullptr ? cache->open(track, resampling) : open_track(track, resampling)) {}

std::vector<float> TrackReader::read(const Window& window) {
  std::vector<float> samples = windows_.read(window);
  if (std::ssize(samples) != window.size()) fail();
  return samples;
}

void TrackReader::require_unchanged() const {
  if (hash_file(track_.source) != track_.file_hash) fail();
}

void TrackReader::fail() const {
  throw InputError("{} changed while mgc was running. Run the command again.",
                   track_.source.string());
}

}  // namespace mgc
