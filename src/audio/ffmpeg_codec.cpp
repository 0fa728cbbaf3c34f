#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include <sndfile.h>

#include "audio/codecs.h"
#include "mgc/core/error.h"
#include "mgc/core/handle.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

/// A running ffmpeg that turns a file into a stream of float samples in the AU format.
class FfmpegProcess {
 public:
  explicit FfmpegProcess(const fs::path& path) : messages_(memfd_create("ffmpeg", MFD_CLOEXEC)) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "pipe");
    output_ = Descriptor(ends[0]);
    const Descriptor write_end(ends[1]);
    // The "file:" prefix and the whitelist keep a name or a playlist from being taken for a URL.
    std::vector<std::string> words{"ffmpeg",
                                   "-nostdin",
                                   "-v",
                                   "error",

                                   "-protocol_whitelist",
                                   "file",
                                   "-i",
                                   "file:" + path.string(),
                                   "-map",
                                   "0:a:0",
                                   "-c:a",
                                   "pcm_f32be",
                                   "-map_metadata",
                                   "-1",
                                   "-f",
                                   "au",
                                   "-"};
    std::vector<char*> arguments(words.size() + 1);
    for (size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, write_end.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages_.number(), STDERR_FILENO);
    if (posix_spawnp(&process_, "ffmpeg", &actions, nullptr, arguments.data(), environ) != 0)
      process_ = 0;
    posix_spawn_file_actions_destroy(&actions);
  }

  ~FfmpegProcess() {
    if (!running()) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  FfmpegProcess(const FfmpegProcess&) = delete;
  FfmpegProcess& operator=(const FfmpegProcess&) = delete;

  [[nodiscard]] bool running() const { return process_ > 0; }
  [[nodiscard]] int output() const { return output_.number(); }

  /// Waits for the end, and reports a failure with ffmpeg's first message.
  void finish(const std::string& name) {
    output_ = Descriptor();
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    std::array<char, 400> text{};
    const bool said = pread(messages_.number(), text.data(), text.size() - 1, 0) > 0;
    if (status == 0 && !said) return;  // it goes on after damage, and says so only here
    std::string message = said ? split(text.data(), '\n')[0] : "no message";
    if (message.starts_with('[')) message.erase(0, message.find("] ") + 2);  // "[mov @ 0x55d0] "
    throw InputError("{} is damaged or holds no audio (ffmpeg: {}).", name, message);
  }

 private:
  Descriptor messages_;
  Descriptor output_;
  pid_t process_ = 0;
};

class FfmpegCodec : public Codec {
 public:
  FfmpegCodec(const fs::path& path, std::unique_ptr<FfmpegProcess> process)
      : Codec(path), process_(std::move(process)) {
    SF_INFO info{};
    stream_.reset(
        sf_open_fd(fcntl(process_->output(), F_DUPFD_CLOEXEC, 0), SFM_READ, &info, SF_TRUE));
    if (!stream_) {
      process_->finish(name());
      throw InputError("{} holds no samples.", name());
    }
    set_layout(info.samplerate, info.channels);
  }

 private:
  size_t decode(std::span<float> interleaved) override {
    return static_cast<size_t>(
        sf_read_float(stream_.get(), interleaved.data(), std::ssize(interleaved)));
  }

  void check_complete(int64_t /*frames*/) override {
    stream_.reset();
    process_->finish(name());
  }

  std::unique_ptr<FfmpegProcess> process_;
  Handle<SNDFILE, sf_close> stream_;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_ffmpeg(const fs::path& path) {
  auto process = std::make_unique<FfmpegProcess>(path);
  if (!process->running()) return nullptr;
  return std::make_unique<FfmpegCodec>(path, std::move(process));
}

}  // namespace mgc
