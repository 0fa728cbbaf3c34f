// The devices, with their streams and memory.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>

#include <array>
#include <cstring>
#include <fstream>
#include <mutex>

#include "stand_in.h"

namespace stand_in {
namespace {

constexpr c10::DeviceType kind = c10::kPrivateUse1;
constexpr c10::DeviceIndex devices = 2;
thread_local c10::DeviceIndex current = 0;
thread_local std::array<c10::StreamId, devices> streams{};

size_t setting(const char* name, size_t fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::stoull(value);
}

struct Guard : c10::impl::DeviceGuardImplInterface {
  [[nodiscard]] c10::DeviceType type() const override { return kind; }
  [[nodiscard]] c10::DeviceIndex deviceCount() const noexcept override { return devices; }
  [[nodiscard]] c10::Device getDevice() const override { return {kind, current}; }
  void setDevice(c10::Device device) const override { current = device.index(); }
  void uncheckedSetDevice(c10::Device device) const noexcept override { current = device.index(); }
  [[nodiscard]] c10::Device exchangeDevice(c10::Device device) const override {
    return {kind, std::exchange(current, device.index())};
  }

  [[nodiscard]] c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::UNSAFE, device, streams.at(device.index()));
  }
  [[nodiscard]] c10::Stream getStreamFromGlobalPool(c10::Device device,
                                                    bool /*urgent*/) const override {
    static std::atomic<c10::StreamId> last;
    return c10::Stream(c10::Stream::UNSAFE, device, ++last);
  }
  [[nodiscard]] c10::Stream exchangeStream(c10::Stream stream) const override {
    return c10::Stream(c10::Stream::UNSAFE, stream.device(),
                       std::exchange(streams.at(stream.device_index()), stream.id()));
  }
  void synchronizeStream(const c10::Stream& /*stream*/) const override { ++counts.waits; }
  // All work is done by the time that its call returns.
  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*device*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
};

std::array<std::atomic<size_t>, devices> used;

struct Block {
  c10::DeviceIndex device;
  size_t bytes;
  void* data = c10::alloc_cpu(bytes);

  ~Block() {
    c10::free_cpu(data);
    used.at(device) -= bytes;
  }
};

struct Memory : c10::DeviceAllocator {
  size_t limit = setting("STAND_IN_BYTES", size_t{8} << 30);

  c10::DataPtr allocate(size_t bytes) override {
    if (used.at(current).fetch_add(bytes) + bytes > limit) {
      used.at(current) -= bytes;
      TORCH_CHECK_WITH(OutOfMemoryError, false, "the stand-in is out of memory");
    }
    auto* block = new Block{current, bytes};
    return {other_side(block->data),
            block,
            [](void* own) { delete static_cast<Block*>(own); },
            {kind, current}};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(other_side(to), other_side(const_cast<void*>(from)), bytes);
  }
  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex device) override {
    return {limit - std::min<size_t>(limit, used.at(device)), limit};
  }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr& /*data*/, c10::Stream /*stream*/) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*device*/) override {
    return {};
  }
  void resetAccumulatedStats(c10::DeviceIndex /*device*/) override {}
  void resetPeakStats(c10::DeviceIndex /*device*/) override {}
};

struct PinnedMemory : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* data = c10::alloc_cpu(bytes);
    return {data, data, c10::free_cpu, c10::kCPU};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

struct Hooks : at::PrivateUse1HooksInterface {
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool isAvailable() const override { return true; }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex /*device*/) const override { return true; }
  [[nodiscard]] at::Generator getNewGenerator(c10::DeviceIndex /*device*/) const override {
    return at::make_generator<at::CPUGeneratorImpl>();
  }
  [[nodiscard]] c10::Allocator* getPinnedMemoryAllocator() const override {
    static PinnedMemory pinned;
    return &pinned;
  }
};

struct Registration {
  Registration() {
    c10::register_privateuse1_backend("standin");
    const c10::impl::DeviceGuardImplRegistrar guard(kind, new Guard);
    c10::SetAllocator(kind, new Memory);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    register_operations();
  }

  ~Registration() {
    if (counts.operations > 0) counts.write();  // a child process has none
  }
} const registration;

}  // namespace

void Counts::write() const {
  const char* path = std::getenv("STAND_IN_COUNTS");
  if (path == nullptr) return;
  static std::mutex mutex;
  static bool is_new = true;
  const std::lock_guard lock(mutex);
  if (std::exchange(is_new, false))
    std::ofstream(path) << "operations,waits,bytes_up,bytes_down,bytes_touched,flops_32,flops_16\n";
  std::ofstream(path, std::ios::app)
      << operations << ',' << waits << ',' << bytes_up << ',' << bytes_down << ',' << bytes_touched
      << ',' << flops_32 << ',' << flops_16 << '\n';
}

}  // namespace stand_in

// mgc asks the driver for the major compute capability.
extern "C" int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*device*/) {  // NOLINT
  *value = static_cast<int>(stand_in::setting("STAND_IN_CAPABILITY", 90)) / 10;
  return 0;
}
