#pragma once

#include <vector>

#include "mgc/audio/decoder.h"

namespace mgc {

/// A program that writes WAV to a pipe cannot know the length, and announces at least this much.
inline constexpr int64_t unknown_wav_bytes = 0x7f00'0000;

/// A file without the ID3 tags around it, which taggers add to any format, and few decoders expect.
struct Payload {
  explicit Payload(const fs::path& path);

  InputFile file;
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// What the codecs share: the limits, the mixing of channels, and going on through ffmpeg.
class Codec : public AudioStream {
 public:
  [[nodiscard]] int rate() const final { return rate_; }
  size_t read(std::span<float> samples) final;

 protected:
  explicit Codec(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] std::string name() const { return path_.string(); }
  void set_layout(int64_t rate, int channels);
  /// Decodes some whole, interleaved frames and returns the number of floats; 0 at the end.
  virtual size_t decode(std::span<float> interleaved) = 0;
  /// Called at the end, to refuse a file that has lost audio, or to hand it over.
  virtual void finish() = 0;
  /// Lets ffmpeg decode the rest of the file, and judge it. `cause` is what stopped this codec.
  void hand_over(std::string_view cause);
  /// Whether more than a last frame, of at most `frame_seconds`, is missing from so many samples.
  [[nodiscard]] bool falls_short(double announced, double frame_seconds = 0.25) const;
  [[noreturn]] void fail_short(double announced) const;

  int64_t frames_ = 0;

 private:
  void mix(std::span<const float> interleaved, std::span<float> samples);

  fs::path path_;
  int rate_ = 0;
  size_t channels_ = 0;
  bool ended_ = false;
  double channel_energy_ = 0;
  double mixed_energy_ = 0;
  std::vector<float> interleaved_;
  std::unique_ptr<AudioStream> successor_;
};

/// Through libsndfile or libmpg123, which take a hundredth of ffmpeg's time to start. Null for a
/// file that they leave to ffmpeg.
std::unique_ptr<AudioStream> open_in_process(const fs::path& path);
std::unique_ptr<AudioStream> open_with_sndfile(Payload payload);
/// libsndfile would stop an MP3 at an estimated length, and lets libmpg123 write to the terminal.
std::unique_ptr<AudioStream> open_with_mpg123(Payload payload);
/// With a `rate` of 0, at the file's first. `cause` says why nothing else could read it.
std::unique_ptr<AudioStream> open_with_ffmpeg(const fs::path& path, int rate,
                                              std::string_view cause);

}  // namespace mgc
