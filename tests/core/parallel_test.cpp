#include "mgc/core/parallel.h"

#include <atomic>
#include <thread>

#include "support.h"

namespace mgc {
namespace {

TEST(Parallel, AFailedJobDoesNotCutAnothersInnerLoopShort) {
  if (thread_count() < 2) GTEST_SKIP() << "needs two cores";
  std::atomic<int> done = 0;
  std::atomic<bool> started = false;
  const auto job = [&](int64_t index) {
    if (index == 1) {
      while (!started) std::this_thread::yield();
      throw InputError("failed");
    }
    parallel_for(200, [&](int64_t /*step*/) {
      started = true;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      ++done;
    });
  };
  EXPECT_THAT([&] { parallel_jobs(2, 2, job); }, refuses_with("failed"));
  EXPECT_EQ(done, 200);
}

TEST(Parallel, JobsRunOnceEachAndNoMoreAtATimeThanAllowed) {
  std::atomic<int> running = 0;
  std::vector<int> runs(50);
  parallel_jobs(50, 1, [&](int64_t index) {
    EXPECT_EQ(++running, 1);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    ++runs[index];
    --running;
  });
  EXPECT_THAT(runs, testing::Each(1));
}

}  // namespace
}  // namespace mgc
