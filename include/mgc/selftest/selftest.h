#pragma once

#include <functional>
#include <string>

#include "mgc/nn/device.h"

namespace mgc {

/// One encoder or head on a device, against the same in `exact` on the CPU.
struct Trial {
  std::string name;
  std::string precision;
  /// The norm of the difference over the norm of the CPU's result, at the worst layer.
  double error = 0;
  double limit = 0;
  /// Seconds of audio for an encoder, and training segments for a head.
  double per_second = 0;
  std::string unit;

  [[nodiscard]] bool passed() const { return error <= limit; }
};

/// Tries each family of encoder and each kind of head that uses the device, with random weights.
void run_selftest(nn::Device device, const std::function<void(const Trial&)>& report);

}  // namespace mgc
