#include "mgc/io/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>
#include <system_error>
#include <vector>

#include "mgc/core/error.h"
#include "mgc/core/hash.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

constexpr std::string_view temporary_prefix = ".mgc-";

const std::string& host_mark() {
  static const std::string mark = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return hash_text(host.data()).substr(0, 8);
  }();
  return mark;
}

// Its number, if `path` is in /proc/self/fd, where /dev/stdout and /dev/fd/N lead.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code absent;
  const std::optional<int> number = parse_number<int>(path.filename().string());
  return number && fs::equivalent(path.parent_path(), "/proc/self/fd", absent) ? number
                                                                               : std::nullopt;
}

// Unlike fs::canonical, this also finds a target that does not exist yet.
fs::path follow_links(fs::path path) {
  std::error_code absent;
  for (int hops = 0; fs::is_symlink(path, absent) && !own_descriptor(path); ++hops) {
    if (hops == 40) throw InputError("{} is a loop of links.", path.string());
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

struct UnfinishedFiles {
  std::mutex mutex;
  std::set<fs::path> paths;
};

UnfinishedFiles& unfinished_files() {
  static auto& files = *new UnfinishedFiles;  // a signal may come while statics are destroyed
  return files;
}

// Opens a new file beside `path`, and puts its name in `temporary`. The name has the process's
// mark, so that a later run can tell an abandoned file from one that is still being written.
Descriptor create_temporary(const fs::path& path, fs::path& temporary) {
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder);
  const std::lock_guard lock(unfinished_files().mutex);
  for (static uint64_t counter = 0;;) {
    temporary = folder / fmt::format("{}{}-{}.part", temporary_prefix, process_mark(), counter++);
    Descriptor file(open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.number() >= 0) {
      unfinished_files().paths.insert(temporary);
      return file;
    }
    if (errno != EEXIST) fail_to_write(path);
  }
}

void remove_temporary(const fs::path& temporary) {
  const std::lock_guard lock(unfinished_files().mutex);
  unlink(temporary.c_str());
  unfinished_files().paths.erase(temporary);
}

void read_bytes(const Descriptor& file, uint64_t offset, std::span<std::byte> bytes,
                const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0) throw InputError("{} is cut short.", path.string());
    if (count < 0) throw InputError("{} cannot be read ({}).", path.string(), std::strerror(errno));
    offset += static_cast<uint64_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

// Deletes what killed processes of this host left unfinished.
void remove_abandoned_files(const fs::path& folder) {
  std::error_code error;  // other processes add and remove files meanwhile
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with(temporary_prefix) && name.ends_with(".part") &&
        has_ended(name.substr(temporary_prefix.size())))
      unlink(entry->path().c_str());
  }
}

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

// O_NONBLOCK keeps a named pipe from hanging the open.
InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) {
    throw InputError("{} cannot be read ({}).", path_.string(), std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) throw InputError("{} is not a regular file.", path_.string());
  size_ = static_cast<uint64_t>(status.st_size);
}

void InputFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  read_bytes(descriptor_, offset, bytes, path_);
}

std::string InputFile::read_text(uint64_t offset, uint64_t most) const {
  std::string text(std::min(most, size_ - std::min(offset, size_)), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void InputFile::scan(const std::function<void(std::span<const std::byte>)>& consume) const {
  std::vector<std::byte> buffer(std::min<uint64_t>(size_, 1 << 18));
  for (uint64_t offset = 0; offset < size_; offset += buffer.size()) {
    const auto piece = std::span(buffer).first(std::min<uint64_t>(buffer.size(), size_ - offset));
    read(offset, piece);
    consume(piece);
  }
}

std::string read_file(const fs::path& path, uint64_t limit) {
  const InputFile file(path);
  if (file.size() > limit) {
    throw InputError("{} is {}; the limit for such a file is {}.", path.string(),
                     format_bytes(file.size()), format_bytes(limit));
  }
  return file.read_text(0, limit);
}

std::string hash_file(const fs::path& path) {
  Hasher hasher;
  InputFile(path).scan([&](std::span<const std::byte> piece) { hasher.add(piece); });
  return hasher.digest();
}

void write_bytes(const Descriptor& file, uint64_t offset, std::span<const std::byte> bytes,
                 const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) fail_to_write(path);
    offset += static_cast<uint64_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return own_descriptor(follow_links(path)) || fs::is_other(path, absent);
}

AtomicFile::AtomicFile(fs::path path)
    : path_(follow_links(std::move(path))),
      is_stream_(is_stream(path_)),
      descriptor_(
          create_temporary(is_stream_ ? fs::temp_directory_path() / "output" : path_, temporary_)) {
  struct stat earlier{};
  if (!is_stream_ && stat(path_.c_str(), &earlier) == 0)
    fchmod(descriptor(), earlier.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) remove_temporary(temporary_);
}

void AtomicFile::append(std::span<const std::byte> bytes) {
  overwrite(size_, bytes);
  size_ += bytes.size();
}

void AtomicFile::overwrite(uint64_t offset, std::span<const std::byte> bytes) {
  write_bytes(descriptor_, offset, bytes, path_);
}

void AtomicFile::flush() const {
  // Without the sync, a node that loses power could keep the name and lose the content.
  if (!is_stream_ && fdatasync(descriptor()) != 0) fail_to_write(path_);
  if (!is_stream_) return;
  // Opening /dev/stdout anew would start at the beginning of a file that the shell appends to.
  const std::optional<int> own = own_descriptor(path_);
  const Descriptor stream(own ? dup(*own) : open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (stream.number() < 0) fail_to_write(path_);
  InputFile(temporary_).scan([&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(stream.number(), bytes.data(), bytes.size());
      if (count < 0) fail_to_write(path_);
      bytes = bytes.subspan(static_cast<size_t>(count));
    }
  });
}

void AtomicFile::commit() {
  flush();
  if (is_stream_) return;
  const std::lock_guard lock(unfinished_files().mutex);
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail_to_write(path_);
  unfinished_files().paths.erase(std::exchange(temporary_, {}));
}

void AtomicFile::commit_together(std::list<AtomicFile>& files) {
  for (const AtomicFile& file : files) file.flush();
  files.remove_if([](const AtomicFile& file) { return file.is_stream_; });
  const auto earlier = [](const AtomicFile& file) {
    return fs::path(file.temporary_).replace_extension(".old.part");
  };
  std::vector<std::pair<fs::path, fs::path>> moves;
  for (const AtomicFile& file : files) {
    if (fs::is_regular_file(file.path_)) moves.emplace(moves.begin(), file.path_, earlier(file));
  }
  for (const AtomicFile& file : files) moves.emplace_back(file.temporary_, file.path_);
  const std::lock_guard lock(unfinished_files().mutex);  // which holds back a signal's exit
  for (size_t done = 0; done < moves.size(); ++done) {
    const auto& [from, to] = moves[done];
    if (rename(from.c_str(), to.c_str()) == 0) continue;
    const int cause = errno;
    while (done-- > 0) rename(moves[done].second.c_str(), moves[done].first.c_str());
    errno = cause;
    fail_to_write(from.extension() == ".part" ? to : from);
  }
  for (const AtomicFile& file : files) unlink(earlier(file).c_str());
}

ScratchFile::ScratchFile(const fs::path& folder)
    : descriptor_(create_temporary(folder / "a scratch file", name_)) {
  remove_temporary(name_);
}

void ScratchFile::write(uint64_t offset, std::span<const std::byte> bytes) const {
  write_bytes(descriptor_, offset, bytes, name_);
}

void ScratchFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  read_bytes(descriptor_, offset, bytes, name_);
}

void ScratchFile::announce_read(uint64_t offset, uint64_t bytes) const {
  posix_fadvise(descriptor_.number(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                POSIX_FADV_WILLNEED);
}

void write_file(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.append(std::as_bytes(std::span(content)));
  file.commit();
}

std::string process_mark() {
  return fmt::format("{}-{}", host_mark(), getpid());
}

bool has_ended(std::string_view mark) {
  const std::vector<std::string> parts = split(mark.substr(0, mark.find('.')), '-');
  const auto process = parts.size() > 1 ? parse_number<int>(parts[1]) : std::nullopt;
  return parts[0] == host_mark() && process && kill(*process, 0) != 0 && errno == ESRCH;
}

void abandon_unfinished_files() {
  unfinished_files().mutex.lock();
  for (const fs::path& path : unfinished_files().paths) unlink(path.c_str());
}

void fail_changed(const fs::path& path) {
  throw InputError("{} changed while mgc was running. Run the command again.", path.string());
}

void prepare_output_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError("{} cannot be used as an output folder ({}).", folder.string(),
                     error ? error.message() : std::strerror(errno));
  }
  remove_abandoned_files(folder);
}

void require_disk_space(const fs::path& folder, uint64_t bytes, std::string_view what) {
  const uint64_t available = fs::space(folder).available;
  if (bytes > available) {
    throw NoRoom("{} would take {}, and {} has {} free. Make room, or choose another folder.", what,
                 format_bytes(bytes), folder.string(), format_bytes(available));
  }
}

bool is_disk_full(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  return system != nullptr &&
         (system->code().value() == ENOSPC || system->code().value() == EDQUOT);
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const auto resolved = [](const fs::path& given) {
    return fs::weakly_canonical(fs::absolute(given));
  };
  return is_contained_name(resolved(path).lexically_relative(resolved(folder)));
}

bool is_contained_name(const fs::path& name) {
  return !name.empty() && name.is_relative() && !name.native().contains('\0') &&
         std::find(name.begin(), name.end(), "..") == name.end();
}

std::string extension_of(const fs::path& path) {
  return lower(path.extension().string());
}

FileLock::FileLock(const fs::path& path, const std::function<void()>& before_waiting) {
  fs::create_directories(path.parent_path());
  descriptor_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (descriptor_.number() < 0) fail_to_write(path);
  // Some cluster file systems have no locks. Files are still whole and checked without them.
  if (flock(descriptor_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  if (before_waiting) before_waiting();
  flock(descriptor_.number(), LOCK_EX);
}

}  // namespace mgc
