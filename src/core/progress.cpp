#include "mgc/core/progress.h"

#include <algorithm>

#include "mgc/core/log.h"
#include "mgc/core/stop.h"
#include "mgc/core/text.h"

namespace mgc {

Progress::Progress(std::string task, int64_t total, Total kind)
    : task_(std::move(task)), total_(total), kind_(kind) {}

Progress::~Progress() {
  if (log_output().redraw != nullptr && shown_at_ > 0) log_output().redraw("");
}

void Progress::drop(int64_t amount) {
  const std::lock_guard lock(mutex_);
  total_ -= amount;
}

void Progress::advance(int64_t amount) {
  stop_if_requested();
  const auto redraw = log_output().redraw;
  const std::lock_guard lock(mutex_);
  done_ += amount;
  const double now = watch_.seconds();
  if (done_ <= 0 || done_ >= total_ || now - shown_at_ < (redraw != nullptr ? 0.2 : 30)) return;
  shown_at_ = now;
  const double share = static_cast<double>(done_) / static_cast<double>(total_);
  const std::string state =
      fmt::format("{:.0f}%, {}{} left", 100 * share, kind_ == Total::exact ? "" : "at most ",
                  format_duration(now * (1 - share) / share));
  if (redraw != nullptr) {
    constexpr int bar_width = 24;
    const std::string filled(static_cast<size_t>(share * bar_width), '#');
    redraw(fmt::format("{} [{:<{}}] {}", task_, filled, bar_width, state));
  } else {
    log_info("{}: {}", task_, state);
  }
}

}  // namespace mgc
