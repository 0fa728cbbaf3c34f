#include "mgc/audio/pipe.h"

#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "audio/codecs.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

const std::map<std::string, int> raw_encodings{{"s16", SF_FORMAT_PCM_16},
                                               {"s24", SF_FORMAT_PCM_24},
                                               {"s32", SF_FORMAT_PCM_32},
                                               {"f32", SF_FORMAT_FLOAT}};

class PipeCodec : public Codec {
 public:
  explicit PipeCodec(const RawFormat& raw) : Codec("the stream") {
    if (raw.rate > 0) {
      open_raw({0, raw.rate, raw.channels, raw_encodings.at(raw.encoding)});
    } else {
      open(info_);
      if (is_endless()) open_raw(info_);
    }
    set_layout(info_.samplerate, info_.channels);
  }

 private:
  void open(SF_INFO info) {
    file_.reset();
    file_.reset(sf_open_fd(dup(STDIN_FILENO), SFM_READ, &info, SF_TRUE));
    if (!file_)
      throw InputError("standard input is no WAV stream ({}) For raw PCM, give --rate.",
                       sf_strerror(nullptr));
    info_ = info;
  }

  void open_raw(SF_INFO info) {
    open({0, info.samplerate, info.channels,
          SF_FORMAT_RAW | SF_ENDIAN_LITTLE | (info.format & SF_FORMAT_SUBMASK)});
  }

  // Whether the header announces no true length. A radio station passes a false one within hours.
  [[nodiscard]] bool is_endless() const {
    const int container = info_.format & SF_FORMAT_TYPEMASK;
    const bool is_plain = std::ranges::any_of(
        raw_encodings, [&](auto& one) { return one.second == (info_.format & SF_FORMAT_SUBMASK); });
    return info_.seekable == 0 && (container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX) &&
           is_plain && (info_.frames == 0 || info_.frames > unknown_wav_bytes / 4 / info_.channels);
  }

  size_t decode(std::span<float> interleaved) override {
    return static_cast<size_t>(
        sf_read_float(file_.get(), interleaved.data(), std::ssize(interleaved)));
  }

  // A stream may stop anywhere.
  void finish() override {}

  Handle<SNDFILE, sf_close> file_;
  SF_INFO info_{};
};

}  // namespace

std::unique_ptr<AudioStream> open_standard_input(const RawFormat& raw) {
  if (isatty(STDIN_FILENO) != 0)
    throw InputError("- reads a pipe, as in: ffmpeg -i song.mp3 -f wav - | mgc predict RUN -");
  return std::make_unique<PipeCodec>(raw);
}

}  // namespace mgc
