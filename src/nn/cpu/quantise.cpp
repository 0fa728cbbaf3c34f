#include <algorithm>
#include <array>
#include <cmath>

#include "mgc/core/parallel.h"
#include "mgc/core/random.h"
#include "nn/cpu/integer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/quantise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

// The scale comes from the group's Euclidean length. Two groups of length 32,000 cannot overflow a
// 32-bit sum, whatever their values, and a typical value still keeps eleven bits.
float to_int16(const float* from, int64_t count, int32_t* words) {
  std::array<Vector, 2> squares{splat(1e-30F), splat(0)};  // never a denormal, never a zero scale
  for (int64_t at = 0; at < count; at += lanes) {
    const Vector x = load(from + at, count - at);
    squares = {squares[1], hn::MulAdd(x, x, squares[0])};
  }
  const float scale = std::sqrt(sum_lanes(hn::Add(squares[0], squares[1]))) * (1.0F / 32000);
  const Vector inverse = splat(1 / scale);
  const hn::Rebind<int16_t, Floats> shorts;
  for (int64_t at = 0; at < count; at += lanes) {
    const auto whole = round_to_integers(load(from + at, count - at), inverse);
    hn::StoreU(hn::DemoteTo(shorts, whole), shorts, reinterpret_cast<int16_t*>(words) + at);
  }
  return scale;
}

// To the nearest, where Highway's own conversion cuts off. It needs no scale.
float to_bfloat16(const float* from, int64_t count, int32_t* words) {
  const hn::RebindToUnsigned<Floats> bits;
  const hn::RebindToSigned<Floats> integers;
  const hn::Rebind<uint16_t, Floats> shorts;
  for (int64_t at = 0; at < count; at += lanes) {
    const Vector x = load(from + at);
    const Vector rounded =
        hn::BitCast(Floats(), hn::Add(hn::BitCast(bits, x), hn::Set(bits, 0x8000)));
    const auto high =
        hn::ShiftRight<16>(hn::BitCast(bits, hn::IfThenElse(hn::Eq(x, x), rounded, x)));
    hn::StoreU(hn::DemoteTo(shorts, hn::BitCast(integers, high)), shorts,
               reinterpret_cast<uint16_t*>(words) + at);
  }
  return 1;
}

// The steps of a Walsh-Hadamard transform that lie within one vector.
HWY_INLINE Vector transform_lanes(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  const auto lane = hn::Iota(integers, 0);
#pragma GCC unroll 4
  for (int distance = 1; distance < lanes; distance *= 2) {
    const auto bit = hn::Set(integers, distance);
    // A lookup would serve for all, but it is slow on AMD's processors.
    const Vector partner =
        distance == 1   ? hn::Reverse2(Floats(), x)
        : distance == 2 ? hn::Reverse2(Floats(), hn::Reverse4(Floats(), x))
        : distance == 4 ? hn::SwapAdjacentBlocks(x)
                        : hn::TableLookupLanes(x, hn::IndicesFromVec(Floats(), hn::Xor(lane, bit)));
    const auto is_second = hn::RebindMask(Floats(), hn::TestBit(lane, bit));
    x = hn::MulAdd(x, hn::IfThenElse(is_second, splat(-1), splat(1)), partner);
  }
  return x;
}

// The greatest length of the values that one 16-bit sum of int7 takes: see to_bytes for their
// order.
HWY_INLINE Vector longest_run(const Vector* x) {
  constexpr int vectors = 4 * std::max<int>(int7_run / lanes, 1);
  Vector longest = splat(0);
#pragma GCC unroll 8
  for (int first = 0; first < int8_group / lanes; first += vectors) {
#pragma GCC unroll 2
    for (int half = 0; half < 4; half += 2) {
      Vector squares = splat(0);
#pragma GCC unroll 2
      for (int at = first + half; at < first + vectors; at += 4)
        squares = hn::MulAdd(x[at], x[at], hn::MulAdd(x[at + 1], x[at + 1], squares));
      longest = hn::Max(longest, hn::SumOfLanes(Floats(), squares));
    }
  }
  return hn::Sqrt(longest);
}

// Eight bits are too few for activations, in which a few channels dwarf the rest. So both factors
// are first rotated alike, by random signs and a Walsh-Hadamard transform. That leaves their
// matrix multiplication as it is, and spreads any outlier evenly over its group.
float to_bytes(const float* from, const float* centre, Arithmetic arithmetic, int32_t* words) {
  constexpr int vectors = int8_group / lanes;
  static const std::array<float, int8_group> signs = [] {
    Random random(0, "rotation");
    std::array<float, int8_group> drawn{};
    for (float& sign : drawn) sign = random.below(2) == 0 ? 1.0F / 16 : -1.0F / 16;  // 1 / √256
    return drawn;
  }();
  const hn::RebindToSigned<Floats> integers;
  Vector x[vectors];  // NOLINT(modernize-avoid-c-arrays): GCC spills a std::array
#pragma GCC unroll 32
  for (int index = 0; index < vectors; ++index) {
    x[index] = load(from + index * lanes);
    if (centre != nullptr) x[index] = hn::Sub(x[index], load(centre + index * lanes));
    x[index] = transform_lanes(hn::Mul(x[index], load(signs.data() + index * lanes)));
    // Each block of vectors is combined as soon as it is whole, while it is still in registers.
#pragma GCC unroll 5
    for (int distance = 1; (index + 1) % (2 * distance) == 0; distance *= 2) {
#pragma GCC unroll 16
      for (int second = index + 1 - distance; second <= index; ++second) {
        const Vector first = x[second - distance];
        x[second - distance] = hn::Add(first, x[second]);
        x[second] = hn::Sub(first, x[second]);
      }
    }
  }
  Vector largest = splat(1e-30F);
#pragma GCC unroll 16
  for (int index = 0; index < vectors; index += 2)
    largest = hn::Max(largest, hn::Max(hn::Abs(x[index]), hn::Abs(x[index + 1])));
  if (arithmetic == Arithmetic::int7)
    largest = hn::Max(largest, hn::Mul(longest_run(x), splat(int7_largest / int7_longest)));
  const float scale = hn::GetLane(hn::MaxOfLanes(Floats(), largest)) *
                      (arithmetic == Arithmetic::int7 ? 1.0F / int7_largest : 1.0F / 127);
  const Vector inverse = splat(1 / scale);
  // A word takes its four bytes from four vectors. Any order will do that both factors share.
#pragma GCC unroll 8
  for (int index = 0; index < vectors; index += 4) {
    auto word = hn::Set(integers, offset_of(arithmetic));
    word = hn::Add(word, round_to_integers(x[index], inverse));
    word = hn::Add(word, hn::ShiftLeft<8>(round_to_integers(x[index + 1], inverse)));
    word = hn::Add(word, hn::ShiftLeft<16>(round_to_integers(x[index + 2], inverse)));
    word = hn::Add(word, hn::ShiftLeft<24>(round_to_integers(x[index + 3], inverse)));
    hn::StoreU(word, integers, words + index / 4 * lanes);
  }
  return scale;
}

QuantisedFrames quantise_frames(const Matrix& frames, const FrameLayout& layout,
                                const float* centre) {
  thread_local Buffer word_space;
  thread_local Buffer scale_space;
  thread_local Buffer row_space;
  auto* words = reinterpret_cast<int32_t*>(word_space.reserve(frames.rows * layout.words));
  float* scales = scale_space.reserve(frames.rows * layout.groups);
  constexpr int64_t rows_at_once = 16;
  for (int64_t begin = 0; begin < frames.rows; begin += rows_at_once) {
    Matrix part = frames.row_range(begin, std::min(frames.rows, begin + rows_at_once));
    if (part.column_stride != 1) {
      const Output rows{row_space.reserve(rows_at_once * part.columns), part.columns};
      transpose(part.transposed(), rows);
      part = {rows.data, part.rows, part.columns, rows.row_stride};
    }
    for (int64_t row = 0; row < part.rows; ++row) {
      for (int64_t group = 0; group < layout.groups; ++group) {
        const int64_t first = group * layout.group_size;
        const float* from = part.data + row * part.row_stride + first;
        // The rows are seldom in a near cache, and the work on this one can hide the wait.
        const int64_t count = std::min(layout.group_size, layout.channels - first);
        for (int64_t at = 0; at < count; at += 16)
          __builtin_prefetch(from + 2 * part.row_stride + at);
        int32_t* to = words + (begin + row) * layout.words + group * layout.group_words;
        scales[(begin + row) * layout.groups + group] =
            takes_bytes(layout.arithmetic)
                ? to_bytes(from, centre == nullptr ? nullptr : centre + first, layout.arithmetic,
                           to)
            : layout.arithmetic == Arithmetic::int16 ? to_int16(from, count, to)
                                                     : to_bfloat16(from, count, to);
      }
    }
  }
  return {words, scales};
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(quantise_frames);

FrameLayout::FrameLayout(Arithmetic arithmetic, int64_t channels)
    : arithmetic(arithmetic),
      channels(channels),
      group_size(takes_bytes(arithmetic) ? int8_group : 512),
      groups(divide_up(channels, group_size)),
      values_per_word(takes_bytes(arithmetic) ? 4 : 2),
      words(divide_up(channels, 16) * 16 / values_per_word),
      group_words(group_size / values_per_word),
      last_group_words(divide_up(channels - (groups - 1) * group_size, values_per_word)),
      runs(arithmetic == Arithmetic::int7 ? group_words / int7_run : 1) {}

QuantisedFrames quantise(const Matrix& frames, const FrameLayout& layout, const float* centre) {
  return HWY_DYNAMIC_DISPATCH(quantise_frames)(frames, layout, centre);
}

BlockFrames quantise_block(const Matrix& left, const Block& block, const FrameLayout& layout,
                           int64_t taps) {
  if (left.quantised.words != nullptr) {
    return {{left.quantised.words + block.first_row * layout.words,
             left.quantised.scales + block.first_row * layout.groups},
            1};
  }
  const Matrix rows = left.row_range(block.first_row, block.end_row);
  if (taps == 1) return {quantise(rows, layout, left.centre), 1};
  const int64_t step = left.row_stride / layout.channels;
  const Matrix frames{rows.data, (rows.rows - 1) * step + taps, layout.channels, layout.channels};
  return {quantise(frames, layout, left.centre), step};
}

}  // namespace mgc::nn::cpu
#endif
