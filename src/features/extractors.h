#pragma once

#include "mgc/dsp/spectrogram.h"
#include "mgc/features/extractor.h"

namespace mgc {

// A new extractor is one such function, and one line in extractor.cpp.
std::unique_ptr<Extractor> make_encoder_extractor(const FeatureSettings& settings,
                                                  nn::Device device, Download download);
std::unique_ptr<Extractor> make_outside_extractor(const fs::path& path);
std::unique_ptr<Extractor> make_handcrafted_extractor(const FeatureSettings& settings);
std::unique_ptr<Extractor> make_waveform_extractor(const FeatureSettings& settings);
std::unique_ptr<Extractor> make_stft_extractor(const FeatureSettings& settings);
std::unique_ptr<Extractor> make_logmel_extractor(const FeatureSettings& settings);

/// All `samples` of a source, with its masks: [frames, bands].
std::vector<float> spectrogram_of(const Extractor::Source& source, int64_t samples,
                                  const dsp::SpectrogramFormat& format, Filter filter);

}  // namespace mgc
