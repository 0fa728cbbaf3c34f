#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "mgc/io/file.h"

namespace mgc {

/// Mono float samples, read in order. Faults in the file are InputErrors that name it.
class AudioStream {
 public:
  virtual ~AudioStream() = default;

  [[nodiscard]] virtual int rate() const = 0;
  /// Fills `samples` and returns how many it got, which is fewer only at the end.
  virtual size_t read(std::span<float> samples) = 0;
};

/// Opens a file of any format that libsndfile or ffmpeg knows. The samples are the mean of its
/// channels.
std::unique_ptr<AudioStream> open_audio(const fs::path& path);

bool has_audio_extension(const fs::path& path);
/// Whether the file is meant to be audio, by its extension or else by its content.
bool is_audio_file(const fs::path& path);

/// `samples` must outlive it.
std::unique_ptr<AudioStream> stream_of(std::span<const float> samples, int rate);

}  // namespace mgc
