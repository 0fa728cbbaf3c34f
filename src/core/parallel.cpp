#include "mgc/core/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "mgc/core/stop.h"

namespace mgc {
namespace {

void run_loop(int64_t count, const std::function<void(int64_t)>& body) {
  // Without a context of its own, an exception in another job would cancel this loop silently,
  // and the caller would go on with a half-computed result.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(int64_t{0}, count, body, tbb::simple_partitioner(), context);
}

}  // namespace

void set_thread_count(int threads) {
  static std::optional<tbb::global_control> limit;
  limit.reset();
  if (threads > 0)
    limit.emplace(tbb::global_control::max_allowed_parallelism, static_cast<size_t>(threads));
}

int thread_count() {
  const auto limit =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(static_cast<int>(limit), tbb::this_task_arena::max_concurrency());
}

void parallel_for(int64_t count, const std::function<void(int64_t)>& body) {
  if (count == 1) return body(0);
  // Isolation keeps a waiting thread from starting unrelated work on top of its scratch space.
  tbb::this_task_arena::isolate([&] { run_loop(count, body); });
}

void parallel_jobs(int64_t count, int at_once, const std::function<void(int64_t)>& job) {
  std::atomic<int64_t> next = 0;
  // Not isolated, so that the calling thread can help inside the last job of another.
  run_loop(std::min<int64_t>({count, at_once, thread_count()}), [&](int64_t /*lane*/) {
    try {
      for (int64_t index = next++; index < count; index = next++) {
        stop_if_requested();
        job(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void parallel_pieces(int64_t count, int64_t piece,
                     const std::function<void(int64_t, int64_t)>& body) {
  parallel_for(divide_up(count, piece),
               [&](int64_t index) { body(index * piece, std::min(count, (index + 1) * piece)); });
}

}  // namespace mgc
