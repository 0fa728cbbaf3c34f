#pragma once

#include <thread>

#include "mgc/io/file.h"

namespace mgc {

/// Keeps other processes from long work that this one has begun, also where `flock` succeeds for
/// everyone. Its holder keeps touching a file that only one can create. A lease lapses when its
/// process has ended on this host, or has not touched it for a minute.
class Lease {
 public:
  /// Waits for it if need be.
  explicit Lease(fs::path path, const std::function<void()>& before_waiting = [] {});
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// Without waiting. Since hosts' clocks differ, a silent holder is given ten minutes.
  static bool is_held(const fs::path& path);

 private:
  fs::path path_;
  std::jthread heartbeat_;
};

}  // namespace mgc
