// The inputs of networks that are trained from scratch. Each track is stored whole, and a head cuts
// its own windows from it.

#include "features/extractors.h"
#include "features/track_reader.h"
#include "mgc/io/named_options.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

/// A waveform if the format has no `fft`.
class SignalExtractor : public Extractor {
 public:
  SignalExtractor(const FeatureSettings& settings, NamedOptions& options,
                  const dsp::SpectrogramFormat& format)
      : Extractor({settings.model, {}, format.bands(), {Layer::final()}}),
        format_(format),
        filter_(filters_by_name().at(resolve_resampler(settings))) {
    facts_.sample_rate = format.rate;
    facts_.calls_at_once = 16;
    facts_.has_spectrogram = format.fft > 0;
    // Raise `implementation` with any change that alters the values by more than rounding.
    facts_.recipe = {{"backend", options.kind()},
                     {"implementation", 1},
                     {"preprocessing", options.finish()},
                     {"resampler", recipe_name(filter_)},
                     {"rows_per_second", format.frame_rate()}};
  }

  [[nodiscard]] int64_t count_segments(const Source& source, Layer /*layer*/) const override {
    return facts_.has_spectrogram ? format_.frames(length_of(source)) : length_of(source);
  }

  // There are no weights.
  void load(const Pass& /*pass*/) override {}
  void unload() override {}

  void extract(const Source& source, const Sink& sink) const override {
    const auto put = [&](const std::vector<float>& values) {
      const at::Tensor rows = nn::view_of(values, facts_.width);
      sink({Layer::final(), rows, rows});
    };
    if (facts_.has_spectrogram)
      return put(spectrogram_of(source, length_of(source), format_, filter_));
    TrackReader reader(source, {format_.rate, filter_});
    for (const Window& window : even_windows(length_of(source), {}, 1 << 20))
      put(reader.read(window));
    reader.require_unchanged();
  }

 private:
  dsp::SpectrogramFormat format_;
  Filter filter_;
};

int read_rate(NamedOptions& options) {
  return options.whole("rate", dsp::SpectrogramFormat().rate, 1000, 192'000);
}

std::unique_ptr<Extractor> make_spectrogram_extractor(const FeatureSettings& settings,
                                                      dsp::SpectrogramFormat format) {
  NamedOptions options("model", settings.model);
  format.rate = read_rate(options);
  const int fft = options.whole("fft", static_cast<int>(format.fft), 16, 32'768);
  format.fft = fft;
  format.hop = options.whole("hop", std::min(fft, static_cast<int>(format.hop)), 1, fft);
  if (format.mels > 0) {
    const auto bins = static_cast<int>(format.bins());
    format.mels = options.whole("mels", std::min(bins, static_cast<int>(format.mels)), 1, bins);
  }
  if (fft % 2 != 0) throw InputError("in the model {}, fft must be even.", settings.model);
  return std::make_unique<SignalExtractor>(settings, options, format);
}

}  // namespace

std::vector<float> spectrogram_of(const Extractor::Source& source, int64_t samples,
                                  const dsp::SpectrogramFormat& format, Filter filter) {
  TrackReader reader(source, {format.rate, filter});
  std::vector<float> values =
      dsp::spectrogram(format, samples, [&](const Window& window) { return reader.read(window); });
  reader.require_unchanged();
  if (source.degradation != nullptr)
    source.degradation->mask({values, format.bands(), format.frame_rate()},
                             source.track.audio.recording);
  return values;
}

std::unique_ptr<Extractor> make_waveform_extractor(const FeatureSettings& settings) {
  NamedOptions options("model", settings.model);
  return std::make_unique<SignalExtractor>(settings, options,
                                           dsp::SpectrogramFormat{read_rate(options), 0, 1, 0});
}

std::unique_ptr<Extractor> make_stft_extractor(const FeatureSettings& settings) {
  return make_spectrogram_extractor(settings, {.fft = 512, .hop = 256, .mels = 0});
}

std::unique_ptr<Extractor> make_logmel_extractor(const FeatureSettings& settings) {
  return make_spectrogram_extractor(settings, {});
}

}  // namespace mgc
