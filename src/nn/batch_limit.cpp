#include "mgc/nn/batch_limit.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <mutex>

#include "mgc/core/log.h"

namespace mgc::nn {

void BatchLimit::run(int64_t count, const std::function<void(int64_t, int64_t)>& body) {
  for (int64_t begin = 0; begin < count;) {
    const int64_t size = std::min(most_.load(), count - begin);
    try {
      const std::shared_lock with_others(device_);
      body(begin, begin + size);
    } catch (const c10::OutOfMemoryError&) {
      if (size > 1) {
        most_ = size / 2;
        log_info("the GPU is out of memory, so it now takes batches of {}", size / 2);
        continue;
      }
      const std::lock_guard alone(device_);
      body(begin, begin + 1);
    }
    begin += size;
  }
}

}  // namespace mgc::nn
