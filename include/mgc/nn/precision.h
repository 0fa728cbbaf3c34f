#pragma once

#include <string>

namespace mgc::nn {

enum class Precision { exact, fast };

inline std::string name_of(Precision precision) {
  return precision == Precision::fast ? "fast" : "exact";
}

inline Precision precision_named(const std::string& name) {
  return name == "fast" ? Precision::fast : Precision::exact;
}

inline constexpr float largest_half = 65504;

/// The type in which matrices are multiplied, from the most precise. A layer is told the lowest
/// precision allowed, and takes a higher one if the processor or its shape calls for that. int7 is
/// what a processor without VNNI makes of bytes, one with it takes int8, and one with AMX bfloat16.
/// On a GPU, int16 stands for float16 and all after it for bfloat16.
enum class Arithmetic { float32, int16, bfloat16, int8, int7 };

constexpr bool takes_bytes(Arithmetic arithmetic) {
  return arithmetic >= Arithmetic::int8;
}

/// What a step that tolerates `lowest` gets under `precision`.
inline Arithmetic allowed(Precision precision, Arithmetic lowest) {
  return precision == Precision::fast ? lowest : Arithmetic::float32;
}

}  // namespace mgc::nn
