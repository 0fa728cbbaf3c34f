#include "mgc/audio/decoder.h"

#include <algorithm>
#include <array>

#include "audio/codecs.h"
#include "audio/ffmpeg.h"

namespace mgc {
namespace {

// What lies beside music by the thousand, and is not worth starting ffmpeg for.
bool is_plainly_no_audio(const fs::path& path) {
  static constexpr std::array extensions{".bmp", ".gif", ".jpeg", ".jpg",  ".npy",         ".npz",
                                         ".pdf", ".pkl", ".png",  ".pt",   ".safetensors", ".webp",
                                         ".h5",  ".mid", ".tif",  ".tiff", ".zip"};
  const std::string start = InputFile(path).read_text(0, 256);
  const auto is_text = [](unsigned char byte) { return byte >= ' ' || std::isspace(byte) != 0; };
  return std::ranges::contains(extensions, extension_of(path)) ||
         std::ranges::all_of(start, is_text);
}

}  // namespace

std::unique_ptr<AudioStream> open_in_process(const fs::path& path) {
  Payload payload(path);
  // Eleven bits of sync begin MPEG audio. FF FE is rather UTF-16 text than layer I.
  const std::string start = payload.file.read_text(payload.begin, 2);
  const bool is_mpeg = start >= "\xFF\xE0" && start != "\xFF\xFE";
  return is_mpeg ? open_with_mpg123(std::move(payload)) : open_with_sndfile(std::move(payload));
}

std::unique_ptr<AudioStream> open_audio(const fs::path& path) {
  if (InputFile(path).size() == 0) throw InputError("{} is empty.", path.string());
  if (auto stream = open_in_process(path)) return stream;
  return open_with_ffmpeg(path, 0, "libsndfile does not know its format");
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
    return open_in_process(path) || (!is_plainly_no_audio(path) && has_sound_track(path));
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace mgc
