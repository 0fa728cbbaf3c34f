#include "mgc/audio/decoder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "audio/codecs.h"
#include "mgc/core/error.h"
#include "mgc/core/hash.h"

namespace mgc {
namespace {

using namespace std::string_view_literals;

enum class Container { unknown, mpeg, other };

// libsndfile and ffmpeg have the last word on a format. This only has to tell audio from cover
// art and notes, without starting a process for each file.
Container sniff(const InputFile& file) {
  uint64_t start = 0;
  std::string head = file.read_text(0, 16);
  const auto byte = [&](size_t at) {
    return at < head.size() ? static_cast<uint8_t>(head[at]) : 0U;
  };
  while (head.starts_with("ID3")) {  // a tag, whose length has seven bits in each byte
    start += 10 + (byte(6) << 21U | byte(7) << 14U | byte(8) << 7U | byte(9));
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

// Installing ffmpeg would not help with these, so they get a message of their own.
void refuse_wide_integers(const InputFile& file) {
  const std::string head = file.read_text(0, 36);
  if (head.size() < 36 || head.compare(8, 8, "WAVEfmt ") != 0 || head[20] != 1) return;
  if (const int bits = static_cast<uint8_t>(head[34]); bits > 32 && bits <= 56) {
    throw InputError("{} has {}-bit integer samples, which neither libsndfile nor ffmpeg decodes.",
                     file.path().string(), bits);
  }
}

}  // namespace

void Codec::set_layout(int64_t rate, int channels) {
  if (rate < 1000 || rate > 768'000) {
    throw InputError("{} has a sample rate of {} Hz; mgc takes 1,000 to 768,000 Hz.", name(), rate);
  }
  rate_ = static_cast<int>(rate);
  channels_ = static_cast<size_t>(channels);
}

size_t Codec::read(std::span<float> samples) {
  size_t filled = 0;
  while (filled < samples.size() && !ended_) {
    interleaved_.resize(std::min<size_t>(samples.size() - filled, 8192) * channels_);
    const size_t frames = decode(interleaved_) / channels_;
    for (size_t frame = 0; frame < frames; ++frame) {
      const float* first = &interleaved_[frame * channels_];
      const float mean =
          std::accumulate(first + 1, first + channels_, *first) / static_cast<float>(channels_);
      if (!std::isfinite(mean))
        throw InputError("{} holds samples that are not finite numbers.", name());
      samples[filled++] = mean;
    }
    frames_ += static_cast<int64_t>(frames);
    ended_ = frames == 0;
    if (ended_) check_complete(frames_);
  }
  return filled;
}

void Codec::require_frames(int64_t frames, int64_t announced) const {
  // Tag editors and cutters often leave the header a frame or two out.
  const int64_t slack = std::min<int64_t>(rate_ / 4, announced / 10);
  if (frames < announced - slack) {
    throw InputError(
        "{} is cut short: it holds {:.2f} s of the {:.2f} s that its header announces.", name(),
        static_cast<double>(frames) / rate_, static_cast<double>(announced) / rate_);
  }
}

std::unique_ptr<AudioStream> open_audio(const fs::path& path) {
  const InputFile file(path);
  if (file.size() == 0) throw InputError("{} is empty.", path.string());
  const Container container = sniff(file);
  if (container == Container::mpeg) return open_with_mpg123(path);
  std::string refusal;
  if (container == Container::unknown && extension_of(path) == ".mp3") {
    return open_with_mpg123(path);  // it looks past the junk that some MP3s start with
  }
  if (auto stream = open_with_sndfile(path, refusal)) return stream;
  if (container == Container::unknown)
    throw InputError("{} is not audio (no known header).", path.string());
  refuse_wide_integers(file);
  if (auto stream = open_with_ffmpeg(path)) return stream;
  throw InputError("{} needs ffmpeg, since libsndfile cannot read it ({}). Install ffmpeg.",
                   path.string(), refusal);
}

bool has_audio_extension(const fs::path& path) {
  static constexpr std::array extensions{
      ".wav", ".wave", ".w64", ".rf64", ".au",  ".snd", ".aif",  ".aiff", ".aifc", ".flac", ".ogg",
      ".oga", ".opus", ".mp3", ".mp2",  ".m4a", ".mp4", ".aac",  ".wma",  ".caf",  ".webm", ".mka",
      ".wv",  ".ape",  ".amr", ".ac3",  ".mpc", ".tta", ".alac", ".dsf",  ".sph",  ".voc"};
  return std::find(extensions.begin(), extensions.end(), extension_of(path)) != extensions.end();
}

bool is_audio_file(const fs::path& path) {
  if (has_audio_extension(path)) return true;
  try {
    return sniff(InputFile(path)) != Container::unknown;
  } catch (const InputError&) {
    return false;
  }
}

AudioFacts examine_audio(const fs::path& path) {
  const auto stream = open_audio(path);
  AudioFacts facts;
  facts.rate = stream->rate();
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(&facts.rate, 1)));
  std::vector<float> samples(1 << 15);
  while (const size_t count = stream->read(samples)) {
    hasher.add(std::as_bytes(std::span(samples).first(count)));
    facts.samples += static_cast<int64_t>(count);
  }
  if (facts.samples == 0) throw InputError("{} holds no samples.", path.string());
  facts.recording = hasher.digest();
  return facts;
}

}  // namespace mgc
