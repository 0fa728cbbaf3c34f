#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mgc/core/error.h"

namespace mgc {

namespace fs = std::filesystem;

/// An open file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// A regular file to read, from any number of threads. Failures are InputErrors that name it.
class InputFile {
 public:
  explicit InputFile(fs::path path);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  /// Up to `most` bytes from `offset` on.
  [[nodiscard]] std::string read_text(uint64_t offset, uint64_t most) const;
  /// Passes the whole content to `consume`, a piece at a time.
  void scan(const std::function<void(std::span<const std::byte>)>& consume) const;

 private:
  fs::path path_;
  Descriptor descriptor_;
  uint64_t size_ = 0;
};

/// The whole file, or a refusal when it is larger than `limit` bytes.
std::string read_file(const fs::path& path, uint64_t limit);
std::string hash_file(const fs::path& path);

/// Writes all of `bytes` at `offset`. `path` is for the error.
void write_bytes(const Descriptor& file, uint64_t offset, std::span<const std::byte> bytes,
                 const fs::path& path);

/// Whether `path` is a pipe, a device, or an open file of this process such as /dev/stdout.
bool is_stream(const fs::path& path);

/// A file that appears whole at `commit()`, or not at all. It makes its folders. Through a link it
/// replaces the link's target, and to a stream it writes all at `commit()`.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void append(std::span<const std::byte> bytes);
  void overwrite(uint64_t offset, std::span<const std::byte> bytes);
  void commit();
  /// Replaces all or none. The last is the one that readers go by, so it is absent while the others
  /// change.
  static void commit_together(std::list<AtomicFile>& files);
  /// For libraries that write through a descriptor of their own accord.
  [[nodiscard]] int descriptor() const { return descriptor_.number(); }

 private:
  /// All of `commit` that can fail for lack of room.
  void flush() const;

  fs::path path_;
  bool is_stream_;
  fs::path temporary_;
  Descriptor descriptor_;
  uint64_t size_ = 0;
};

/// A file with no name, which is gone when it is closed, however the process ends.
class ScratchFile {
 public:
  explicit ScratchFile(const fs::path& folder);

  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  /// Starts to bring those bytes into memory.
  void announce_read(uint64_t offset, uint64_t bytes) const;

 private:
  fs::path name_;
  Descriptor descriptor_;
};

void write_file(const fs::path& path, std::string_view content);

/// Names this process among all that share a file system, as a part of a file's name.
std::string process_mark();
/// Whether the process that `mark` begins with ran on this host, and has ended.
bool has_ended(std::string_view mark);

/// For a process that is about to exit: deletes its unfinished files, and blocks for good any
/// thread that would begin or commit another.
void abandon_unfinished_files();

/// For an input that is no longer as it was found.
[[noreturn]] void fail_changed(const fs::path& path);

/// Makes `folder` if need be, and refuses one that cannot be written.
void prepare_output_folder(const fs::path& folder);
/// Throws NoRoom unless `bytes` more fit in `folder`. `what` begins the message.
void require_disk_space(const fs::path& folder, uint64_t bytes, std::string_view what);

/// Whether `error` comes from a write to a full disk, or past a quota.
bool is_disk_full(const std::exception& error);

/// Whether `path` is `folder` or lies below it, after resolving links.
bool is_inside(const fs::path& path, const fs::path& folder);
/// Whether `name` is relative and has no `..`, so that it stays inside any folder it is joined to.
bool is_contained_name(const fs::path& name);
/// The extension with its dot, in lower case.
std::string extension_of(const fs::path& path);

/// Holds an exclusive advisory lock on `path`, waiting for it if need be. On many cluster file
/// systems it succeeds for everyone, so it may only spare repeated work.
class FileLock {
 public:
  explicit FileLock(const fs::path& path, const std::function<void()>& before_waiting = {});

 private:
  Descriptor descriptor_;
};

}  // namespace mgc
