#pragma once

// Matrix multiplications in 7, 8 and 16 bits. matmul.cpp comes here for a matrix that was packed in
// one of these.
//
// Each row of the left factor and each column of the right one is cut into groups, and each group
// has a scale of its own, found from its values. So nothing needs calibration.

#include "nn/cpu/kernels.h"

namespace mgc::nn::cpu {

inline constexpr int64_t int8_group = 256;

/// int7 multiplies bytes into 16-bit sums, at twice the rate of int16. A pair of products must fit
/// there, with the left factor offset to be positive: 2 × 180 × 90 does.
inline constexpr int int7_largest = 90;
/// The sums are widened after this many words. The 32 values that each takes are scaled to at most
/// this Euclidean length, so that no input overflows it: (178 + the rounding)² < 2¹⁵.
inline constexpr int64_t int7_run = 16;
inline constexpr float int7_longest = 178;

/// The bytes and scales of quantised frames. A frame is a row, or one tap's share of a row.
struct FrameLayout {
  Arithmetic arithmetic;
  int64_t channels;
  int64_t group_size;
  int64_t groups;
  /// Four bytes are one step of a matrix multiplication: four values of 8 bits, or two of 16.
  int64_t values_per_word;
  /// With padding.
  int64_t words;
  int64_t group_words;
  int64_t last_group_words;

  /// How many runs a group has. The sums start anew with each.
  int64_t runs;

  FrameLayout(Arithmetic arithmetic, int64_t channels);
  /// A group's words, without padding.
  [[nodiscard]] int64_t words_in(int64_t group) const {
    return group + 1 < groups ? group_words : last_group_words;
  }
};

/// The lowest precision that is at least `wanted`, and that the kernels in use have
/// for frames of this size.
Arithmetic available_arithmetic(Arithmetic wanted, int64_t channels);
/// Whether AVX-512's kernels use VNNI. They do if the processor has it and `allow` was never false.
bool use_vnni(bool allow = true);

/// In each byte of a word.
constexpr int32_t offset_of(Arithmetic arithmetic) {
  return static_cast<int32_t>(0x01010101U * (arithmetic == Arithmetic::int7 ? int7_largest : 128));
}

/// Each row of `frames`, less `centre` if that is not null. The result lasts until this thread's
/// next call.
QuantisedFrames quantise(const Matrix& frames, const FrameLayout& layout, const float* centre);

struct BlockFrames {
  QuantisedFrames frames;
  int64_t frames_per_row;
};
/// The same for a block's rows. A convolution's overlap, and each frame under them is done once.
BlockFrames quantise_block(const Matrix& left, const Block& block, const FrameLayout& layout,
                           int64_t taps);

void pack_integers(const Matrix& matrix, PackedMatrix& packed);
void multiply_integers(const Matrix& left, const PackedMatrix& right, Output out,
                       const Block& block);

}  // namespace mgc::nn::cpu
