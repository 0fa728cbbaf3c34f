#pragma once

// Sharing a GPU among threads. On the CPU none of this does anything.

#include <cstdint>
#include <memory>

#include "mgc/nn/device.h"

namespace mgc::nn {

/// While this lives, the calling thread's work is on `device`, and runs beside that of other
/// threads. Its end waits for the work, so any thread may then use the results. A parallel loop
/// inside it must not touch the device.
class OwnStream {
 public:
  explicit OwnStream(Device device);
  ~OwnStream();
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

 private:
  struct Loan;
  std::unique_ptr<Loan> loan_;
};

/// Until the calling thread's work there is done.
void wait_for(Device device);

/// The bytes that a GPU has free, after this process has given back what it does not use.
uint64_t free_memory(Device device);

}  // namespace mgc::nn
