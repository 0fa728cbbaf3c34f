#include "features/encoder_input.h"

#include <ATen/ATen.h>

#include <cmath>

#include "mgc/core/parallel.h"
#include "mgc/dsp/filter_bank.h"
#include "mgc/dsp/mel_spectrogram.h"

namespace mgc {

EncoderInput::EncoderInput(const ModelFacts& model, const FeatureSettings& settings)
    : model_(model),
      longest_(std::llround(settings.window * format_.sample_rate)),
      first_window_only_(format_.spectrogram && settings.ast_first_window) {
  const auto& spectrogram = format_.spectrogram;
  if (spectrogram && spectrogram->is_kaldi) {
    filter_bank_ = dsp::KaldiFilterBank(format_.sample_rate, spectrogram->mel_bins);
    longest_ = spectrogram->window_frames * format_.framing.hop;
  } else if (spectrogram) {
    const dsp::MelSpectrogram mel(
        {format_.sample_rate, format_.framing.length, format_.framing.hop, spectrogram->mel_bins},
        dsp::MelSpectrogram::Edges::zeros, at::kDouble);
    filter_bank_ = [mel](const at::Tensor& samples) {
      return mel(samples).mul_(1e4).add_(1).log10_();
    };
    longest_ = format_.window;
  } else if (format_.window > 0) {
    longest_ = std::min(longest_, format_.window);
  }
  // Windows of equal length may have under half of the longest.
  if (const int64_t least = std::max(format_.framing.length, 3 * format_.least_samples);
      longest_ < least) {
    throw InputError("--window {} is shorter than one frame of the model ({} samples).",
                     settings.window, least);
  }
}

Json EncoderInput::recipe() const {
  Json recipe = to_json(format_);
  recipe["window_seconds"] = static_cast<double>(longest_) / format_.sample_rate;
  if (format_.spectrogram) recipe["first_window_only"] = first_window_only_;
  return recipe;
}

std::vector<Window> EncoderInput::windows(int64_t samples) const {
  std::vector<Window> windows;
  if (format_.window > 0) {
    // A rest that would be too short for a track is left out.
    for (int64_t first = 0; first + format_.shortest() <= samples; first += longest_)
      windows.push_back({first, std::min(samples, first + longest_)});
    if (first_window_only_) windows.resize(1);
    return windows;
  }
  if (!format_.spectrogram) return even_windows(samples, format_.framing, longest_);
  const int64_t size = format_.spectrogram->window_frames;
  const int64_t frames = format_.framing.frames(samples);
  for (int64_t first = 0; first < (first_window_only_ ? 1 : frames); first += size) {
    windows.push_back(format_.framing.span(first, std::min(frames, first + size)));
  }
  return windows;
}

// A patch counts if it starts before the padding does.
int64_t EncoderInput::heard_time_patches(const Spectrogram& spectrogram,
                                         const Window& window) const {
  if (first_window_only_) return spectrogram.time_patches();
  const int64_t frames = spectrogram.is_kaldi ? format_.framing.frames(window.size())
                                              : 1 + window.size() / format_.framing.hop;
  return std::min(spectrogram.time_patches(), divide_up(frames, spectrogram.time_stride));
}

int64_t EncoderInput::count_segments(const Window& window, Layer layer) const {
  const auto& spectrogram = format_.spectrogram;
  const LayerShape& shape = model_.shape_of(layer);
  if (!spectrogram) return shape.framing ? shape.framing->frames(window.size()) : shape.tokens;
  return spectrogram->special_tokens +
         spectrogram->frequency_patches() * heard_time_patches(*spectrogram, window);
}

int64_t EncoderInput::count_state_rows(const Window& window) const {
  const int64_t tokens = model_.shapes[0].tokens;
  return tokens > 0 ? tokens : count_segments(window, model_.layers[0]);
}

bool EncoderInput::drops_tokens() const {
  if (format_.spectrogram) return !first_window_only_;
  return model_.shapes[0].framing && model_.shapes[0].tokens > 0;
}

at::Tensor EncoderInput::prepare(std::vector<float>& samples, const Window& window,
                                 const Extractor::Source& source) const {
  const at::Tensor waveform = at::from_blob(samples.data(), {std::ssize(samples)}, at::kFloat);
  if (format_.spectrogram) {
    const Spectrogram& spectrogram = *format_.spectrogram;
    const at::Tensor heard = filter_bank_(waveform).contiguous();
    if (source.degradation != nullptr) {
      source.degradation->mask(
          {{heard.mutable_data_ptr<float>(), static_cast<size_t>(heard.numel())},
           heard.size(1),
           format_.sample_rate / static_cast<double>(format_.framing.hop),
           window.begin},
          source.track.audio.recording);
    }
    // The padding is normalised with the rest, as in training.
    const at::Tensor padded =
        at::constant_pad_nd(heard, {0, 0, 0, spectrogram.window_frames - heard.size(0)});
    return format_.normalize ? (padded - spectrogram.mean) / (2 * spectrogram.deviation) : padded;
  }
  if (!format_.normalize) return waveform.clone();
  const at::Tensor centred = waveform - waveform.mean(at::kDouble).item<double>();
  return centred / std::sqrt(centred.square().mean(at::kDouble).item<double>() + 1e-7);
}

at::Tensor EncoderInput::segments(const at::Tensor& tokens, const Window& window,
                                  Layer layer) const {
  if (!format_.spectrogram)
    return drops_tokens() ? tokens.narrow(0, 0, count_segments(window, layer)) : tokens;
  const Spectrogram& spectrogram = *format_.spectrogram;
  if (tokens.size(0) != spectrogram.tokens()) {
    throw InputError("the model returns {} tokens, and its settings imply {}.", tokens.size(0),
                     spectrogram.tokens());
  }
  const at::Tensor patches =
      tokens.slice(0, spectrogram.special_tokens)
          .unflatten(0, {spectrogram.frequency_patches(), spectrogram.time_patches()});
  return at::cat({tokens.slice(0, 0, spectrogram.special_tokens),
                  patches.slice(1, 0, heard_time_patches(spectrogram, window)).flatten(0, 1)});
}

}  // namespace mgc
