#include <mpg123.h>

#include "audio/codecs.h"
#include "mgc/core/error.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

class Mpg123Codec : public Codec {
 public:
  explicit Mpg123Codec(const fs::path& path) : Codec(path), handle_(mpg123_new(nullptr, nullptr)) {
    mpg123_handle* handle = handle_.get();
    mpg123_param(handle, MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_GAPLESS | MPG123_SKIP_ID3V2, 0);
    // Search past damage and unknown tags, however long, so that no audio after them is lost.
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    mpg123_format_none(handle);
    mpg123_format2(handle, 0, MPG123_MONO | MPG123_STEREO, MPG123_ENC_FLOAT_32);
    long rate = 0;  // NOLINT(google-runtime-int): libmpg123's type
    int channels = 0;
    int encoding = 0;
    if (mpg123_open(handle, path.c_str()) != MPG123_OK ||
        mpg123_getformat(handle, &rate, &channels, &encoding) != MPG123_OK) {
      throw InputError("{} is not audio (no MPEG frames).", name());
    }
    set_layout(rate, channels);
    // A file whose frames switch between mono and stereo then keeps its first layout.
    mpg123_format_none(handle);
    mpg123_format(handle, rate, channels, encoding);
    // Only a LAME header states the length; without one it is a guess from the first frame.
    long delay = -1;  // NOLINT(google-runtime-int): libmpg123's type
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, nullptr);
    if (delay >= 0) announced_ = mpg123_length(handle);
  }

 private:
  size_t decode(std::span<float> interleaved) override {
    size_t bytes = 0;
    int status = MPG123_NEW_FORMAT;
    while (status == MPG123_NEW_FORMAT && bytes == 0) {
      status = mpg123_read(handle_.get(), interleaved.data(), interleaved.size_bytes(), &bytes);
    }
    if (status == MPG123_ERR) {
      throw InputError("{} is damaged ({}).", name(), mpg123_strerror(handle_.get()));
    }
    return bytes / sizeof(float);
  }

  void check_complete(int64_t frames) override { require_frames(frames, announced_); }

  Handle<mpg123_handle, mpg123_delete> handle_;
  int64_t announced_ = 0;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_mpg123(const fs::path& path) {
  return std::make_unique<Mpg123Codec>(path);
}

}  // namespace mgc
