#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <shared_mutex>

namespace mgc::nn {

/// How many items a device takes at a time. It halves whenever the device runs out of memory.
class BatchLimit {
 public:
  explicit BatchLimit(int64_t most) : most_(most) {}

  /// Calls `body(begin, end)` over [0, count) in order. A call that runs out of memory must leave
  /// nothing behind, and is repeated with fewer, and at last while no other thread has one.
  void run(int64_t count, const std::function<void(int64_t, int64_t)>& body);

 private:
  std::atomic<int64_t> most_;
  std::shared_mutex device_;
};

}  // namespace mgc::nn
