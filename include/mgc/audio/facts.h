#pragma once

#include <functional>
#include <map>
#include <optional>

#include "mgc/audio/decoder.h"
#include "mgc/io/fields.h"

namespace mgc {

/// Other recordings that share a stretch of sound with one, each with how many seconds earlier
/// the stretch comes there.
using Repeats = std::map<std::string, double>;

/// Raise this with any change that gives some file other samples.
inline constexpr int decoding_version = 2;

/// What decoding a whole file shows.
struct AudioFacts {
  int rate = 0;
  int64_t samples = 0;
  /// A hash of the rate and the samples: equal for one recording under other tags or containers.
  std::string recording;
  /// Nothing until it has been compared with the rest of its dataset.
  std::optional<Repeats> repeats;
};

void fields(auto& io, AudioFacts& facts) {
  io("sample_rate", facts.rate);
  io("samples", facts.samples);
  io("recording", facts.recording);
  io.optional("repeats", facts.repeats);
}

/// `source`, whose samples are shown to `observe` as they are read.
std::unique_ptr<AudioStream> observed(AudioStream& source,
                                      std::function<void(std::span<const float>)> observe);

/// Decodes all of the file, so that any fault in it shows before the long work.
/// `listen` may read the samples as they pass.
AudioFacts examine_audio(const fs::path& path,
                         const std::function<void(std::unique_ptr<AudioStream>)>& listen = {});

}  // namespace mgc
