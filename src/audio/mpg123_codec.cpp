#include <mpg123.h>

#include "audio/payload_reader.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

/// For an unbroken run of MPEG frames of one format. At anything else it hands over.
class Mpg123Codec : public Codec {
 public:
  explicit Mpg123Codec(Payload payload)
      : Codec(payload.file.path()),
        reader_(std::move(payload)),
        handle_(mpg123_new(nullptr, nullptr)) {}

  bool open() {
    mpg123_handle* handle = handle_.get();
    mpg123_param(handle, MPG123_FLAGS, MPG123_QUIET | MPG123_GAPLESS | MPG123_NO_RESYNC, 0);
    mpg123_format_none(handle);
    mpg123_format2(handle, 0, MPG123_MONO | MPG123_STEREO, MPG123_ENC_FLOAT_32);
    mpg123_replace_reader_handle(
        handle,
        [](void* reader, void* bytes, size_t count) -> ssize_t {
          return static_cast<PayloadReader*>(reader)->read(bytes, static_cast<int64_t>(count));
        },
        [](void* reader, off_t offset, int whence) -> off_t {
          return static_cast<PayloadReader*>(reader)->seek(offset, whence);
        },
        nullptr);
    long rate = 0;  // NOLINT(google-runtime-int): libmpg123's type
    int encoding = 0;
    // Past the first frame, which may only describe the others, it would have skipped junk.
    if (mpg123_open_handle(handle, &reader_) != MPG123_OK ||
        mpg123_getformat(handle, &rate, &channels_, &encoding) != MPG123_OK ||
        mpg123_framepos(handle) > longest_frame_bytes)
      return false;
    set_layout(rate, channels_);
    // Only a LAME header states the length; without one it is a guess from the first frame.
    long delay = -1;  // NOLINT(google-runtime-int): libmpg123's type
    mpg123_getstate(handle, MPG123_ENC_DELAY, &delay, nullptr);
    if (delay >= 0) announced_ = std::max<int64_t>(mpg123_length(handle), 0);
    return true;
  }

 private:
  static constexpr off_t longest_frame_bytes = 2881;

  size_t decode(std::span<float> interleaved) override {
    size_t bytes = 0;
    if (status_ == MPG123_OK)
      status_ = mpg123_read(handle_.get(), interleaved.data(), interleaved.size_bytes(), &bytes);
    const auto count = static_cast<int64_t>(bytes / sizeof(float));
    if (announced_ == 0 || frames_ + count / channels_ <= announced_)
      return static_cast<size_t>(count);
    status_ = MPG123_NEW_FORMAT;  // another file follows
    return 0;
  }

  // A file that was trimmed ends with a whole frame, and one that was cut off inside one.
  void finish() override {
    if (status_ == MPG123_NEW_FORMAT || reader_.position() < reader_.size())
      return hand_over("its MPEG frames break off or change their format");
    mpg123_frameinfo last{};
    mpg123_info(handle_.get(), &last);
    const bool ends_whole = mpg123_framepos(handle_.get()) + last.framesize == reader_.size();
    const auto announced = static_cast<double>(announced_);
    if (!ends_whole && falls_short(announced)) fail_short(announced);
  }

  PayloadReader reader_;
  Handle<mpg123_handle, mpg123_delete> handle_;
  int channels_ = 0;
  int64_t announced_ = 0;
  int status_ = MPG123_OK;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_mpg123(Payload payload) {
  auto codec = std::make_unique<Mpg123Codec>(std::move(payload));
  return codec->open() ? std::move(codec) : nullptr;
}

}  // namespace mgc
