#include "work.h"

#include <ATen/Parallel.h>
#include <nanobind/nanobind.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <future>
#include <semaphore>
#include <thread>

#include "mgc/core/parallel.h"
#include "mgc/core/stop.h"
#include "mgc/io/file.h"
#include "mgc/nn/global_settings.h"

namespace mgc::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

constexpr auto between_looks_for_signals = 50ms;

/// What one work asks of its caller.
class Mailbox {
 public:
  /// An empty action says that the work has ended.
  void post(std::function<void()> action) {
    const std::lock_guard lock(mutex_);
    if (is_open_) actions_.push_back(std::move(action));
    arrived_.notify_one();
  }

  /// Nothing if none comes soon.
  std::optional<std::function<void()>> take() {
    const nb::gil_scoped_release released;
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, between_looks_for_signals, [&] { return !actions_.empty(); }))
      return std::nullopt;
    std::function<void()> action = std::move(actions_.front());
    actions_.pop_front();
    return action;
  }

  /// Drops all that is posted, now or later.
  void close() {
    const std::lock_guard lock(mutex_);
    is_open_ = false;
    actions_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::function<void()>> actions_;
  bool is_open_ = true;
};

// The library has one pool of threads, one log and one request to stop.
std::binary_semaphore turn(1);
std::atomic<std::shared_ptr<Mailbox>> current_mailbox;
// A plug-in may call mgc, which then works within the turn of the outer call.
thread_local bool is_in_call = false;
std::atomic<bool> is_exiting = false;

void heed_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

bool try_to_take_turn() {
  const nb::gil_scoped_release released;
  return turn.try_acquire_for(between_looks_for_signals);
}

void serve(Mailbox& mailbox) {
  for (;; heed_signals()) {
    const std::optional<std::function<void()>> action = mailbox.take();
    if (action && !*action) return;
    if (action) (*action)();
  }
}

}  // namespace

void run_work(std::function<void()> work) {
  const bool is_outermost = !is_in_call;
  while (is_outermost && !try_to_take_turn()) heed_signals();
  if (is_outermost) request_stop(is_exiting);
  // A thread takes LibTorch's number of threads at its first use, which must not be mgc's one.
  at::get_num_threads();
  const auto mailbox = std::make_shared<Mailbox>();
  std::packaged_task<void()> task([work = std::move(work)] { nn::restoring_libtorch(work); });
  std::future<void> outcome = task.get_future();
  std::thread([=, task = std::move(task)]() mutable {
    const std::shared_ptr<Mailbox> outer = current_mailbox.exchange(mailbox);
    const int threads = is_outermost ? 0 : thread_count();
    task();
    set_thread_count(threads);
    current_mailbox = outer;
    if (is_outermost) turn.release();
    mailbox->post(nullptr);
  }).detach();
  is_in_call = true;
  try {
    serve(*mailbox);
  } catch (...) {
    is_in_call = !is_outermost;
    request_stop(true);
    mailbox->close();
    const nb::gil_scoped_release released;
    is_outermost ? static_cast<void>(outcome.wait_for(600ms)) : outcome.wait();
    if (!is_outermost) request_stop(false);  // the plug-in may go on
    throw;
  }
  is_in_call = !is_outermost;
  outcome.get();
}

void tell_caller(std::function<void()> action) {
  if (const std::shared_ptr<Mailbox> mailbox = current_mailbox) mailbox->post(std::move(action));
}

void ask_caller(const std::function<void()>& action) {
  auto promise = std::make_shared<std::promise<void>>();
  std::future<void> done = promise->get_future();
  tell_caller([&action, promise = std::move(promise)] {
    action();
    promise->set_value();
  });
  try {
    done.get();
  } catch (const std::future_error&) {  // the caller has left
    throw Stopped();                    // NOLINT(bugprone-std-exception-baseclass)
  }
}

void finish_work() {
  is_exiting = true;
  request_stop(true);
  while (!try_to_take_turn()) {
    if (PyErr_CheckSignals() == 0) continue;
    abandon_unfinished_files();
    std::_Exit(128 + SIGINT);
  }
  turn.release();
}

}  // namespace mgc::python
