#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace mgc {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Progress in the log: a bar on a terminal, and a line every 30 s in a batch log.
class Progress {
 public:
  enum class Total { exact, upper_bound };

  Progress(std::string task, int64_t total, Total kind = Total::exact);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// May be called from any thread. It is where most work heeds `request_stop`.
  void advance(int64_t amount = 1);
  /// Takes work that turned out not to be needed off the total.
  void drop(int64_t amount);

 private:
  std::mutex mutex_;
  std::string task_;
  int64_t total_;
  Total kind_;
  int64_t done_ = 0;
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace mgc
