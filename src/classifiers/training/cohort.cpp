#include "classifiers/training/cohort.h"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/Event.h>

#include <condition_variable>
#include <future>

namespace mgc {

/// One epoch of every member. The steps run in the stream of whichever thread finds them all there.
struct CohortMember::Round {
  std::vector<const Steps*> heads;
  /// Of each head's stream, when it arrived.
  std::vector<c10::Event> arrivals;
  std::promise<c10::Event> promise;
  std::shared_future<c10::Event> end = promise.get_future();
};

struct CohortMember::Cohort {
  std::mutex mutex;
  std::condition_variable changed;
  size_t members = 0;
  std::shared_ptr<Round> next = std::make_shared<Round>();
};

CohortMember::Cohort& CohortMember::cohort_on(at::Device device) {
  static std::mutex mutex;
  static std::map<int, Cohort> cohorts;
  const std::lock_guard lock(mutex);
  return cohorts[device.index()];
}

CohortMember::CohortMember(at::Device device) : device_(device), cohort_(cohort_on(device)) {
  const std::lock_guard lock(cohort_.mutex);
  ++cohort_.members;
}

CohortMember::~CohortMember() {
  const std::lock_guard lock(cohort_.mutex);
  --cohort_.members;
  cohort_.changed.notify_all();
}

void CohortMember::take(const Steps& steps) {
  const c10::Stream stream = at::accelerator::getCurrentStream(device_.index());
  const auto now = [&] {
    c10::Event event(device_.type());
    event.record(stream);
    return event;
  };
  std::unique_lock lock(cohort_.mutex);
  const std::shared_ptr<Round> round = cohort_.next;
  round->arrivals.push_back(now());
  round->heads.push_back(&steps);
  cohort_.changed.wait(
      lock, [&] { return round != cohort_.next || round->heads.size() == cohort_.members; });
  const bool leads = round == cohort_.next;
  if (leads) cohort_.next = std::make_shared<Round>();
  lock.unlock();
  if (leads) {
    cohort_.changed.notify_all();
    try {
      for (const c10::Event& arrival : round->arrivals) arrival.block(stream);
      step_in_stacks(round->heads);
      round->promise.set_value(now());
    } catch (...) {
      round->promise.set_exception(std::current_exception());
    }
  }
  round->end.get().block(stream);
}

}  // namespace mgc
