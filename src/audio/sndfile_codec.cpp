#include <sndfile.h>

#include <array>

#include "audio/payload_reader.h"
#include "mgc/core/handle.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

PayloadReader& reader_at(void* address) {
  return *static_cast<PayloadReader*>(address);
}

// libsndfile takes a few bytes as proof of some rare containers, and decodes some rare codecs to
// other samples than ffmpeg does.
bool is_trusted(int format) {
  constexpr std::array containers{SF_FORMAT_WAV,  SF_FORMAT_WAVEX, SF_FORMAT_RF64, SF_FORMAT_W64,
                                  SF_FORMAT_AIFF, SF_FORMAT_AU,    SF_FORMAT_CAF,  SF_FORMAT_FLAC,
                                  SF_FORMAT_OGG,  SF_FORMAT_NIST};
  const int codec = format & SF_FORMAT_SUBMASK;
  return std::ranges::contains(containers, format & SF_FORMAT_TYPEMASK) &&
         (codec <= SF_FORMAT_MS_ADPCM || codec == SF_FORMAT_VORBIS || codec == SF_FORMAT_OPUS);
}

class SndfileCodec : public Codec {
 public:
  explicit SndfileCodec(Payload payload)
      : Codec(payload.file.path()), reader_(std::move(payload)) {}

  bool open() {
    SF_VIRTUAL_IO callbacks{[](void* reader) { return reader_at(reader).size(); },
                            [](sf_count_t offset, int whence, void* reader) {
                              return reader_at(reader).seek(offset, whence);
                            },
                            [](void* bytes, sf_count_t count, void* reader) {
                              return reader_at(reader).read(bytes, count);
                            },
                            nullptr, [](void* reader) { return reader_at(reader).position(); }};
    file_.reset(sf_open_virtual(&callbacks, SFM_READ, &info_, &reader_));
    if (!file_) refuse_wide_integers();
    // A recorder that never closed its file leaves a length of 0.
    if (!file_ || !is_trusted(info_.format) || (info_.frames == 0 && reader_.size() > 4096))
      return false;
    set_layout(info_.samplerate, info_.channels);
    return true;
  }

 private:
  // ffmpeg would only say that it lacks a decoder.
  void refuse_wide_integers() const {
    const std::string head = reader_.payload().file.read_text(reader_.payload().begin, 36);
    if (head.size() < 36 || head.compare(8, 8, "WAVEfmt ") != 0 || head[20] != 1) return;
    if (const int bits = static_cast<uint8_t>(head[34]); bits > 32 && bits <= 56) {
      throw InputError(
          "{} has {}-bit integer samples, which neither libsndfile nor ffmpeg decodes.", name(),
          bits);
    }
  }

  size_t decode(std::span<float> interleaved) override {
    if (has_failed_) return 0;
    const sf_count_t count =
        sf_read_float(file_.get(), interleaved.data(), std::ssize(interleaved));
    has_failed_ = sf_error(file_.get()) != SF_ERR_NO_ERROR;
    return has_failed_ ? 0 : static_cast<size_t>(count);
  }

  void finish() override {
    std::array<char, 8192> log{};
    sf_command(file_.get(), SFC_GET_LOG_INFO, log.data(), log.size() - 1);
    const int container = info_.format & SF_FORMAT_TYPEMASK;
    if (container != SF_FORMAT_FLAC && container != SF_FORMAT_OGG) return require_data(log.data());
    if (container == SF_FORMAT_OGG) require_last_page();
    const bool is_short =
        info_.frames != SF_COUNT_MAX && falls_short(static_cast<double>(info_.frames));
    if (has_failed_ || is_short || reader_.position() < reader_.size())
      hand_over("libsndfile stops before its end");
  }

  // libsndfile shortens an uncompressed file's length to what is there. Only its log, with a line
  // such as "data : 1323000 (should be 4052)", shows what the header announced.
  void require_data(std::string_view log) const {
    for (const std::string& line : split(log, '\n')) {
      const std::string_view text = trim(line);
      const auto opens_line = [&](const char* name) { return text.starts_with(name); };
      // WAV, AIFF, AU, RF64 and W64.
      if (std::ranges::none_of(std::array{"data :", "SSND :", "Data Size", "Riff size", "riff :"},
                               opens_line))
        continue;
      const size_t colon = text.find(':');
      const size_t remark = text.find(" (should be ");
      if (remark == std::string_view::npos) continue;
      const auto announced = parse_number<double>(trim(text.substr(colon + 1, remark - colon - 1)));
      const auto present =
          parse_number<double>(text.substr(remark + 12, text.size() - remark - 13));
      if (!announced || !present || *present <= 0 || *announced >= unknown_wav_bytes) continue;
      const double frames = static_cast<double>(frames_) * *announced / *present;
      if (falls_short(frames)) fail_short(frames);
    }
  }

  // Ogg states no length, and neither decoder minds where it stops. A file that breaks off inside a
  // page is sound only if that is marked as the last, and lacks little (RFC 3533).
  void require_last_page() const {
    constexpr size_t header_size = 27;
    const auto length = static_cast<uint64_t>(std::min<int64_t>(reader_.size(), 1 << 16));
    const std::string tail =
        reader_.payload().file.read_text(reader_.payload().end - length, length);
    const std::string page = tail.substr(std::min(tail.rfind("OggS"), tail.size()));
    if (page.size() < header_size) return;
    size_t size = header_size;
    for (const char part : page.substr(header_size, static_cast<uint8_t>(page[header_size - 1])))
      size += 1 + static_cast<uint8_t>(part);
    const bool is_last = (page[5] & 4) != 0;
    if (page.size() < size &&
        (!is_last || 20 * (size - page.size()) > static_cast<size_t>(reader_.size())))
      throw InputError("{} is cut short: it breaks off inside an Ogg page.", name());
  }

  PayloadReader reader_;
  Handle<SNDFILE, sf_close> file_;
  SF_INFO info_{};
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_sndfile(Payload payload) {
  auto codec = std::make_unique<SndfileCodec>(std::move(payload));
  return codec->open() ? std::move(codec) : nullptr;
}

}  // namespace mgc
