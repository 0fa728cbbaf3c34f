#pragma once

#include <cstdint>
#include <functional>

namespace mgc {

/// Limits the one pool of workers. The default, and 0, is every CPU that the process may run on.
void set_thread_count(int threads);
int thread_count();

/// Runs `body(0)` to `body(count - 1)` on the pool and rethrows the first exception. Calls may
/// nest: idle workers then join the inner loops, so one long track still uses every core.
void parallel_for(int64_t count, const std::function<void(int64_t)>& body);

/// The same for large jobs: they start in order, and at most `at_once` run at a time, which
/// bounds their memory. After an exception no further job starts. Not for use inside a loop.
void parallel_jobs(int64_t count, int at_once, const std::function<void(int64_t)>& job);

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// Runs `body(begin, end)` over [0, count) in pieces of `piece`. The pieces do not depend on the
/// number of threads, and so neither do the results.
void parallel_pieces(int64_t count, int64_t piece,
                     const std::function<void(int64_t, int64_t)>& body);

}  // namespace mgc
