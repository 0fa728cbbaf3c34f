#include "mgc/audio/wav_writer.h"

#include <sndfile.h>

#include <stdexcept>
#include <vector>

#include "mgc/core/error.h"
#include "mgc/core/handle.h"
#include "mgc/io/outputs.h"

namespace mgc {
namespace {

// Stands in each file's INFO chunk, before the samples.
constexpr const char* signature = "written by mgc";

}  // namespace

void require_replaceable_wav(const fs::path& path) {
  const auto is_signed = [](const fs::path& file) {
    return InputFile(file).read_text(0, 512).find(signature) != std::string::npos;
  };
  require_replaceable(path, {"audio", is_signed});
}

void write_wav(const fs::path& path, AudioStream& audio, int64_t samples) {
  AtomicFile file(path);
  SF_INFO info{};
  info.samplerate = audio.rate();
  info.channels = 1;
  info.format = (samples < 1'000'000'000 ? SF_FORMAT_WAV : SF_FORMAT_RF64) | SF_FORMAT_FLOAT;
  Handle<SNDFILE, sf_close> writer(sf_open_fd(file.descriptor(), SFM_WRITE, &info, SF_FALSE));
  const auto require = [&](bool success) {
    if (!success)
      throw std::runtime_error("cannot write " + path.string() + ": " + sf_strerror(writer.get()));
  };
  require(writer != nullptr);
  // The PEAK chunk holds the time of writing, which would make every rerun a changed file.
  sf_command(writer.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  sf_set_string(writer.get(), SF_STR_SOFTWARE, signature);
  std::vector<float> block(1 << 16);
  while (const auto count = static_cast<sf_count_t>(audio.read(block))) {
    require(sf_write_float(writer.get(), block.data(), count) == count);
  }
  require(sf_close(writer.release()) == 0);
  file.commit();
}

}  // namespace mgc
