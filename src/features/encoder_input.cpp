#include "features/encoder_input.h"

#include <ATen/ATen.h>

#include <cmath>

#include "mgc/core/parallel.h"

namespace mgc {

EncoderInput::EncoderInput(const InputFormat& format, const FeatureSettings& settings)
    : format_(format),
      longest_(std::llround(settings.window * format.sample_rate)),
      first_window_only_(format.spectrogram && settings.ast_first_window) {
  if (format.spectrogram) {
    filter_bank_.emplace(format.sample_rate, format.spectrogram->mel_bins);
  } else if (longest_ < format.framing.length) {
    throw InputError("--window {} is shorter than one frame of the model ({} samples).",
                     settings.window, format.framing.length);
  }
}

Json EncoderInput::recipe() const {
  Json recipe = to_json(format_);
  const int64_t window =
      format_.spectrogram ? format_.spectrogram->window_frames * format_.framing.hop : longest_;
  recipe["window_seconds"] = static_cast<double>(window) / format_.sample_rate;
  if (format_.spectrogram) recipe["first_window_only"] = first_window_only_;
  return recipe;
}

std::vector<Window> EncoderInput::windows(int64_t samples) const {
  if (!format_.spectrogram) return even_windows(samples, format_.framing, longest_);
  const int64_t size = format_.spectrogram->window_frames;
  const int64_t frames = format_.framing.frames(samples);
  std::vector<Window> windows;
  for (int64_t first = 0; first < (first_window_only_ ? 1 : frames); first += size) {
    windows.push_back(format_.framing.span(first, std::min(frames, first + size)));
  }
  return windows;
}

// A patch counts if it starts before the padding does.
int64_t EncoderInput::heard_time_patches(const Spectrogram& spectrogram,
                                         const Window& window) const {
  if (first_window_only_) return spectrogram.time_patches();
  return std::min(spectrogram.time_patches(),
                  divide_up(format_.framing.frames(window.size()), spectrogram.time_stride));
}

int64_t EncoderInput::count_segments(const Window& window) const {
  const auto& spectrogram = format_.spectrogram;
  if (!spectrogram) return format_.framing.frames(window.size());
  return spectrogram->special_tokens +
         spectrogram->frequency_patches() * heard_time_patches(*spectrogram, window);
}

int64_t EncoderInput::count_tokens(const Window& window) const {
  return format_.spectrogram ? format_.spectrogram->tokens() : count_segments(window);
}

at::Tensor EncoderInput::prepare(std::vector<float>& samples, const Window& window,
                                 const Extractor::Source& source) const {
  const at::Tensor waveform = at::from_blob(samples.data(), {std::ssize(samples)}, at::kFloat);
  if (format_.spectrogram && filter_bank_) {
    const Spectrogram& spectrogram = *format_.spectrogram;
    const at::Tensor heard = (*filter_bank_)(waveform).contiguous();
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

at::Tensor EncoderInput::segments(const at::Tensor& tokens, const Window& window) const {
  if (!format_.spectrogram) return tokens;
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
