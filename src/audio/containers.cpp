#include "audio/containers.h"

#include <algorithm>

#include "mgc/core/error.h"

namespace mgc {

using namespace std::string_view_literals;

Container sniff(const InputFile& file) {
  uint64_t start = 0;
  std::string head = file.read_text(0, 16);
  const auto byte = [&](size_t at) {
    return at < head.size() ? static_cast<uint8_t>(head[at]) : 0U;
  };
  while (head.starts_with("ID3")) {  // a tag, whose length has seven bits in each byte
    start += 10 + (byte(6) << 21U | byte(7) << 14U | byte(8) << 7U | byte(9));
    // Some taggers pad beyond the length that they state.
    const std::string after = file.read_text(start, 1 << 16);
    start += std::min(after.find_first_not_of('\0'), after.size());
    head = file.read_text(start, 16);
  }
  const auto has = [&](size_t at, std::string_view signature) {
    return head.size() >= at && std::string_view(head).substr(at).starts_with(signature);
  };
  for (const auto signature :
       {".snd"sv, "dns."sv, "fLaC"sv, "OggS"sv, "caff"sv, "riff."sv, "wvpk"sv, "MAC "sv, "MPCK"sv,
        "TTA1"sv, "DSD "sv, "#!AMR"sv, "NIST_1A"sv, "\x1A\x45\xDF\xA3"sv, "\x30\x26\xB2\x75"sv,
        "\x0B\x77"sv}) {
    if (has(0, signature)) return Container::other;  // the last three: Matroska, WMA and AC-3
  }
  if (has(8, "WAVE") || has(8, "AIF")) return Container::other;
  if (has(4, "ftyp")) {
    const bool picture = has(8, "hei") || has(8, "avif") || has(8, "mif1");
    return picture ? Container::unknown : Container::other;
  }
  // After eleven bits of sync, layer 0 is AAC. FF FE is rather UTF-16 text than MPEG layer I.
  if (byte(0) == 0xFF && byte(1) >= 0xE0 && byte(1) != 0xFE) {
    return (byte(1) & 6U) == 0 ? Container::other : Container::mpeg;
  }
  return start > 0 ? Container::mpeg : Container::unknown;
}

bool is_chained_ogg(const InputFile& file) {
  constexpr size_t header_size = 27;
  constexpr size_t serial_offset = 14;
  const std::string first = file.read_text(0, header_size);
  if (!first.starts_with("OggS")) return false;
  const std::string tail =
      file.read_text(file.size() - std::min<uint64_t>(file.size(), 1 << 16), 1 << 16);
  const size_t start = tail.rfind("OggS\0"sv);
  if (start == std::string::npos) return false;
  const std::string_view page = std::string_view(tail).substr(start);
  size_t size = header_size;
  if (page.size() >= header_size) {
    for (const char length :
         page.substr(header_size, static_cast<uint8_t>(page[header_size - 1]))) {
      size += 1 + static_cast<uint8_t>(length);
    }
  }
  if (page.size() < size)
    throw InputError("{} is cut short: its last Ogg page is incomplete.", file.path().string());
  return page.substr(serial_offset, 4) != first.substr(serial_offset, 4);
}

void refuse_wide_integers(const InputFile& file) {
  const std::string head = file.read_text(0, 36);
  if (head.size() < 36 || head.compare(8, 8, "WAVEfmt ") != 0 || head[20] != 1) return;
  if (const int bits = static_cast<uint8_t>(head[34]); bits > 32 && bits <= 56) {
    throw InputError("{} has {}-bit integer samples, which neither libsndfile nor ffmpeg decodes.",
                     file.path().string(), bits);
  }
}

}  // namespace mgc
