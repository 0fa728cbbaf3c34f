#include "mgc/nn/gpu.h"

#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <mutex>

#include "mgc/nn/tensors.h"

namespace mgc::nn {
namespace {

// LibTorch caches freed memory for each stream, so no more are used than work at once.
class IdleStreams {
 public:
  c10::Stream take(at::Device device) {
    const std::lock_guard lock(mutex_);
    std::vector<c10::Stream>& idle = idle_[device.index()];
    if (idle.empty())
      return c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
    const c10::Stream stream = idle.back();
    idle.pop_back();
    return stream;
  }

  void give_back(c10::Stream stream) {
    const std::lock_guard lock(mutex_);
    idle_[stream.device_index()].push_back(stream);
  }

 private:
  std::mutex mutex_;
  std::map<int, std::vector<c10::Stream>> idle_;
};

IdleStreams idle_streams;

}  // namespace

struct OwnStream::Loan {
  explicit Loan(c10::Stream own) : stream(own), guard(own) {}

  c10::Stream stream;
  c10::StreamGuard guard;
};

OwnStream::OwnStream(Device device) {
  if (!device.is_cpu()) loan_ = std::make_unique<Loan>(idle_streams.take(torch_device(device)));
}

OwnStream::~OwnStream() {
  if (!loan_) return;
  try {
    loan_->stream.synchronize();
    idle_streams.give_back(loan_->stream);
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): CUDA repeats it at every call
  }
}

void wait_for(Device device) {
  if (!device.is_cpu())
    at::accelerator::getCurrentStream(torch_device(device).index()).synchronize();
}

uint64_t free_memory(Device device) {
  if (device.is_cpu()) return 0;
  at::accelerator::emptyCache();
  return at::accelerator::getMemoryInfo(torch_device(device).index()).first;
}

}  // namespace mgc::nn
