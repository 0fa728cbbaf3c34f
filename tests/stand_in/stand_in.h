#pragma once

// A LibTorch back end that computes on the CPU but refuses what CUDA refuses, and counts its work.
// With this library in LD_PRELOAD, mgc has the devices standin:0 and standin:1.
//
//   STAND_IN_BYTES        each device's memory
//   STAND_IN_CAPABILITY   as in sm_90
//   STAND_IN_COUNTS       a CSV file of the counts so far, at each step of Adam and at exit

#include <atomic>
#include <cstdint>

namespace stand_in {

struct Counts {
  std::atomic<int64_t> operations;
  /// Each time that the host would wait for the device.
  std::atomic<int64_t> waits;
  std::atomic<int64_t> bytes_up;
  std::atomic<int64_t> bytes_down;
  /// Read or written by operations, in the device's own memory.
  std::atomic<int64_t> bytes_touched;
  /// Of matrix multiplications, by their type.
  std::atomic<int64_t> flops_32;
  std::atomic<int64_t> flops_16;

  /// Adds a row to the file.
  void write() const;
};

inline Counts counts;

/// From a device's pointer to the host's, or back. The first is no valid address, so a host that
/// reads it crashes, as with CUDA.
inline void* other_side(void* pointer) {
  const uintptr_t flipped = reinterpret_cast<uintptr_t>(pointer) ^ uintptr_t { 1 } << 62;
  return reinterpret_cast<void*>(flipped);  // NOLINT(performance-no-int-to-ptr)
}

void register_operations();

}  // namespace stand_in
