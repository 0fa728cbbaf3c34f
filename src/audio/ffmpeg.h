#pragma once

#include <unistd.h>

#include <vector>

#include "mgc/io/file.h"

namespace mgc {

/// A running ffmpeg that reads one file, and writes to a pipe. mgc does not link FFmpeg's
/// libraries, which Debian builds under the GPL.
class Ffmpeg {
 public:
  /// `arguments` describe the output. Without `whole_file` it reads only the Payload.
  Ffmpeg(const fs::path& input, const std::vector<std::string>& arguments, bool whole_file = false);
  ~Ffmpeg();
  Ffmpeg(const Ffmpeg&) = delete;
  Ffmpeg& operator=(const Ffmpeg&) = delete;

  /// False if it is not installed.
  [[nodiscard]] bool is_running() const { return process_ > 0; }
  [[nodiscard]] int output() const { return output_.number(); }
  /// All that is left of the output.
  [[nodiscard]] std::string read_output() const;

  struct Outcome {
    bool succeeded = false;
    /// What it said of the input. It goes on after damage, and tells of it only so.
    std::vector<std::string> errors;
    /// As the file states it, or 0.
    double stated_seconds = 0;
    /// By the timestamps of the output, which jump over a hole.
    double reached_seconds = 0;
    /// Whether it only guessed at the format.
    bool is_unsure = false;
  };
  /// Waits for the end.
  Outcome finish();

 private:
  Descriptor messages_;
  Descriptor output_;
  pid_t process_ = 0;
};

/// Whether ffmpeg is sure that the file has one. False if ffmpeg is not installed.
bool has_sound_track(const fs::path& path);

}  // namespace mgc
