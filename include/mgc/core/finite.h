#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace mgc {

/// Tests the exponent's bits with no early exit, which the compiler turns into vector code.
inline bool all_finite(std::span<const float> values) {
  constexpr uint32_t exponent = 0x7f80'0000;
  uint32_t found = 0;
  for (const float value : values) {
    found |= static_cast<uint32_t>((std::bit_cast<uint32_t>(value) & exponent) == exponent);
  }
  return found == 0;
}

}  // namespace mgc
