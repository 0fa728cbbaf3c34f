#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mgc/dsp/spectrogram.h"

namespace mgc::dsp {

inline constexpr int descriptor_rate = SpectrogramFormat().rate;

/// As in the widely used tables of GTZAN: chroma_stft_mean, chroma_stft_var, and so on.
const std::vector<std::string>& descriptor_names();

/// The descriptors of `samples` samples, as librosa 0.11 defines them with its defaults. Long
/// audio is opened twice, so that its spectrogram is never held whole.
std::vector<float> describe(int64_t samples, const std::function<SampleReader()>& open);

/// Nearly the descriptors of a whole, from `rows` of those of its equally long parts.
std::vector<float> merge_descriptors(std::span<const float> rows);

}  // namespace mgc::dsp
