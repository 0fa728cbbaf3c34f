#include "audio/ffmpeg.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

#include "audio/codecs.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// The time such as 00:03:25.12 that follows the last `label` in the line, or 0.
double read_time(std::string_view line, std::string_view label) {
  const std::string_view text = line.substr(line.rfind(label) + label.size());
  double seconds = 0;
  for (const std::string& part : split(text.substr(0, text.find_first_of(", ")), ':'))
    seconds = 60 * seconds + parse_number<double>(part).value_or(0);
  return seconds;
}

// Each line is like "[mov @ 0x55d0] [error] partial file".
Ffmpeg::Outcome read_log(const std::string& log) {
  Ffmpeg::Outcome outcome;
  bool is_estimated = false;
  for (const std::string& line : split(log, '\n')) {
    const auto says = [&](std::string_view words) { return line.contains(words); };
    if (line.starts_with("[info]   Duration: "))
      outcome.stated_seconds = read_time(line, "Duration: ");
    if (line.starts_with("[info] size=") && says(" time="))
      outcome.reached_seconds = read_time(line, " time=");
    is_estimated = is_estimated || says("[warning] Estimating duration");
    outcome.is_unsure = outcome.is_unsure || says("detected only with low score");
    // The writer of the samples minds timestamps that start again, as in a chain of streams.
    if (says("[au @")) continue;
    for (const std::string_view level : {"[error] ", "[fatal] "}) {
      if (says(level)) outcome.errors.push_back(line.substr(line.find(level) + level.size()));
    }
    if (says("[warning] Packet corrupt")) outcome.errors.emplace_back("Packet corrupt");
  }
  if (is_estimated) outcome.stated_seconds = 0;
  return outcome;
}

}  // namespace

Ffmpeg::Ffmpeg(const fs::path& input, const std::vector<std::string>& arguments, bool whole_file)
    : messages_(memfd_create("ffmpeg", MFD_CLOEXEC)) {
  // The protocols keep a name or a playlist from being taken for a URL.
  std::string source = "file:" + input.string();
  if (const Payload payload(input);
      !whole_file && payload.end - payload.begin < payload.file.size())
    source = fmt::format("subfile,,start,{},end,{},,:{}", payload.begin, payload.end, source);
  std::vector<std::string> words{"ffmpeg",
                                 "-nostdin",
                                 "-hide_banner",
                                 "-nostats",
                                 "-v",
                                 "repeat+level+info",
                                 "-protocol_whitelist",
                                 "file,subfile",
                                 "-i",
                                 source};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.emplace_back("-");
  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "pipe");
  output_ = Descriptor(ends[0]);
  const Descriptor write_end(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, write_end.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number(), STDERR_FILENO);
  if (posix_spawnp(&process_, "ffmpeg", &actions, nullptr, pointers.data(), environ) != 0)
    process_ = 0;
  posix_spawn_file_actions_destroy(&actions);
}

Ffmpeg::~Ffmpeg() {
  if (!is_running()) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::string Ffmpeg::read_output() const {
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(output(), piece.data(), piece.size())) > 0;)
    text.append(piece.data(), static_cast<size_t>(count));
  return text;
}

Ffmpeg::Outcome Ffmpeg::finish() {
  if (!is_running()) return {};
  output_ = Descriptor();
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  std::string log(std::min<off_t>(lseek(messages_.number(), 0, SEEK_END), 1 << 22), '\0');
  log.resize(std::max<ssize_t>(pread(messages_.number(), log.data(), log.size(), 0), 0));
  Outcome outcome = read_log(log);
  outcome.succeeded = status == 0;
  return outcome;
}

bool has_sound_track(const fs::path& path) {
  Ffmpeg ffmpeg(path, {"-map", "0:a:0", "-t", "0.1", "-f", "null"});
  const Ffmpeg::Outcome outcome = ffmpeg.finish();
  return outcome.succeeded && !outcome.is_unsure;
}

}  // namespace mgc
