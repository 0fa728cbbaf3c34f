#include <fcntl.h>
#include <sndfile.h>

#include "audio/codecs.h"
#include "audio/ffmpeg.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

// A frame that is cut off costs up to three messages, and a stream has two ends.
constexpr size_t tolerated_errors = 12;
// WavPack's and True Audio's last about a second.
constexpr double longest_frame_seconds = 1.1;

std::vector<std::string> output_for(int rate) {
  std::vector<std::string> words{"-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32be"};
  words.insert(words.end(), {"-af", "asetpts=PTS-STARTPTS"});  // a video's sound may start late
  if (rate > 0) words.insert(words.end(), {"-ar", std::to_string(rate)});
  words.insert(words.end(), {"-f", "au"});
  return words;
}

class FfmpegCodec : public Codec {
 public:
  FfmpegCodec(const fs::path& path, int rate, std::string_view cause)
      : Codec(path), ffmpeg_(path, output_for(rate)) {
    if (!ffmpeg_.is_running())
      throw InputError("{} needs ffmpeg, since {}. Install ffmpeg.", name(), cause);
    SF_INFO info{};
    stream_.reset(
        sf_open_fd(fcntl(ffmpeg_.output(), F_DUPFD_CLOEXEC, 0), SFM_READ, &info, SF_TRUE));
    if (!stream_) fail(ffmpeg_.finish());
    set_layout(info.samplerate, info.channels);
  }

 private:
  [[noreturn]] void fail(const Ffmpeg::Outcome& outcome) const {
    const std::string message = outcome.errors.empty() ? "no samples" : outcome.errors.front();
    // Only when it knows no such format is its first message about the file as a whole.
    if (outcome.is_unsure || message.contains(name() + ": "))
      throw InputError("{} is not audio (neither libsndfile nor ffmpeg knows its format).", name());
    throw InputError("{} is damaged or holds no audio (ffmpeg: {}).", name(),
                     message.substr(0, message.find_last_not_of(". ") + 1));
  }

  size_t decode(std::span<float> interleaved) override {
    return static_cast<size_t>(
        sf_read_float(stream_.get(), interleaved.data(), std::ssize(interleaved)));
  }

  // A file that ends early and cleanly was trimmed, and only its header is stale.
  void finish() override {
    stream_.reset();
    const Ffmpeg::Outcome outcome = ffmpeg_.finish();
    const bool is_clean = outcome.succeeded && outcome.errors.empty();
    if (outcome.is_unsure && !is_clean) fail(outcome);
    const double expected =
        rate() * std::max(outcome.reached_seconds, is_clean ? 0 : outcome.stated_seconds);
    if (falls_short(expected, longest_frame_seconds)) fail_short(expected);
    if (!outcome.succeeded || outcome.errors.size() > tolerated_errors) fail(outcome);
  }

  Ffmpeg ffmpeg_;
  Handle<SNDFILE, sf_close> stream_;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_ffmpeg(const fs::path& path, int rate,
                                              std::string_view cause) {
  return std::make_unique<FfmpegCodec>(path, rate, cause);
}

}  // namespace mgc
