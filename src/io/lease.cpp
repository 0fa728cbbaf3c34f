#include "mgc/io/lease.h"

#include <fcntl.h>

#include <condition_variable>
#include <fstream>
#include <mutex>

namespace mgc {
namespace {

using namespace std::chrono_literals;

bool try_to_create(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.number() < 0 && errno == EEXIST) return false;
  if (file.number() < 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  try {
    const std::string mark = process_mark();
    write_bytes(file, 0, std::as_bytes(std::span(mark)), path);
  } catch (const std::system_error&) {
    std::error_code absent;
    fs::remove(path, absent);
    throw;
  }
  return true;
}

// By this host's clock alone, since another's may differ.
void wait_for_lapse(const fs::path& path) {
  std::error_code gone;
  fs::file_time_type seen;
  for (auto silence = 0ms; silence < 1min; silence += 100ms) {
    if (const auto touched = fs::last_write_time(path, gone);
        std::exchange(seen, touched) != touched)
      silence = 0ms;
    if (gone) return;
    std::string holder;
    std::ifstream(path) >> holder;
    // A holder that was killed before it could sign leaves the file empty.
    if (holder.empty() ? silence > 5s : has_ended(holder)) break;
    std::this_thread::sleep_for(100ms);
  }
  fs::remove(path, gone);
}

}  // namespace

Lease::Lease(fs::path path, const std::function<void()>& before_waiting) : path_(std::move(path)) {
  for (bool has_waited = false; !try_to_create(path_); wait_for_lapse(path_)) {
    if (!std::exchange(has_waited, true)) before_waiting();
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    for (std::error_code absent;
         !stopped.wait_for(lock, stop, 5s, [&] { return stop.stop_requested(); });)
      fs::last_write_time(path_, fs::file_time_type::clock::now(), absent);
  });
}

bool Lease::is_held(const fs::path& path) {
  std::string holder;
  std::ifstream(path) >> holder;
  std::error_code gone;
  return fs::last_write_time(path, gone) > fs::file_time_type::clock::now() - 10min &&
         (holder.empty() || !has_ended(holder));
}

Lease::~Lease() {
  std::error_code absent;
  fs::remove(path_, absent);
}

}  // namespace mgc
