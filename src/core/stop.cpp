#include "mgc/core/stop.h"

#include <atomic>

namespace mgc {
namespace {

std::atomic<bool> stop_is_requested = false;

}  // namespace

void request_stop(bool requested) {
  stop_is_requested = requested;
}

void stop_if_requested() {
  if (stop_is_requested) throw Stopped();
}

}  // namespace mgc
