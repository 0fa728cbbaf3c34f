#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mgc/audio/windows.h"

namespace mgc::dsp {

inline constexpr int descriptor_rate = 22'050;

/// Gives the samples of windows that are asked for in order.
using SampleReader = std::function<std::vector<float>(const Window&)>;

/// As in the widely used tables of GTZAN: chroma_stft_mean, chroma_stft_var, and so on.
const std::vector<std::string>& descriptor_names();

/// The descriptors of `samples` samples, as librosa 0.11 defines them with its defaults. Long
/// audio is opened twice, so that its spectrogram is never held whole.
std::vector<float> describe(int64_t samples, const std::function<SampleReader()>& open);

}  // namespace mgc::dsp
