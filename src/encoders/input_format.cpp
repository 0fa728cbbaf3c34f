#include "mgc/encoders/input_format.h"

#include "encoders/config_reader.h"
#include "mgc/dsp/filter_bank.h"

namespace mgc {

InputFormat read_input_format(const Json& facts, const std::string& source) {
  const ConfigReader config(facts, source);
  InputFormat format;
  format.sample_rate = static_cast<int>(config.count("sample_rate", {}, 192'000, 4000));
  format.normalize = config.get<bool>("normalize");
  const auto input = config.get<std::string>("input", "waveform");
  if (input != "waveform" && input != "fbank" && input != "mel")
    throw InputError("{} has the input {}; mgc offers waveform, fbank and mel.", source, input);
  format.framing = input == "fbank" ? dsp::kaldi_framing(format.sample_rate)
                                    : Framing{config.count("frame_length", {}, 1'000'000),
                                              config.count("frame_hop", {}, 1'000'000)};
  if (input == "waveform") {
    format.least_samples = config.count("least_samples", 0, 1'000'000, 0);
    if (config.has("window_samples"))
      format.window = config.count("window_samples", {}, 100'000'000, format.shortest());
    return format;
  }
  Spectrogram& spectrogram = format.spectrogram.emplace();
  spectrogram.is_kaldi = input == "fbank";
  spectrogram.mel_bins = config.count("mel_bins", {}, 1024);
  spectrogram.window_frames = config.count("window_frames", {});
  spectrogram.mean = config.get<double>("mean");
  spectrogram.deviation = config.get<double>("std");
  spectrogram.patch_size =
      config.count("patch_size", {}, std::min(spectrogram.mel_bins, spectrogram.window_frames));
  spectrogram.time_stride = config.count("time_stride", {});
  spectrogram.frequency_stride = config.count("frequency_stride", {});
  spectrogram.special_tokens = config.count("special_tokens", {}, 64, 0);
  // Its frames are centred, so the first and the last lie on the window's ends.
  if (!spectrogram.is_kaldi)
    format.window =
        std::max((spectrogram.window_frames - 1) * format.framing.hop, format.shortest());
  return format;
}

Json to_json(const InputFormat& format) {
  Json json{{"sample_rate", format.sample_rate}, {"normalize", format.normalize}};
  if (const auto& spectrogram = format.spectrogram) {
    json.update({{"input", spectrogram->is_kaldi ? "fbank" : "mel"},
                 {"mel_bins", spectrogram->mel_bins},
                 {"window_frames", spectrogram->window_frames},
                 {"mean", spectrogram->mean},
                 {"std", spectrogram->deviation},
                 {"patch_size", spectrogram->patch_size},
                 {"time_stride", spectrogram->time_stride},
                 {"frequency_stride", spectrogram->frequency_stride},
                 {"special_tokens", spectrogram->special_tokens}});
  } else {
    json["input"] = "waveform";
  }
  if (json["input"] != "fbank")
    json.update({{"frame_length", format.framing.length}, {"frame_hop", format.framing.hop}});
  if (format.window > 0) json["window_samples"] = format.window;
  if (format.least_samples > 0) json["least_samples"] = format.least_samples;
  return json;
}

}  // namespace mgc
