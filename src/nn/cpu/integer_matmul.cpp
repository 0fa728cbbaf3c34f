#include <algorithm>
#include <array>
#include <cstring>

#include "mgc/core/parallel.h"
#include "nn/cpu/integer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/integer_matmul.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

// The compiler's own vectors, which can be the operands of an instruction that Highway lacks.
using Words = int32_t __attribute__((vector_size(lanes * sizeof(int32_t))));
using Reals = float __attribute__((vector_size(lanes * sizeof(float))));

template <typename Lanes>
HWY_INLINE Lanes read(const float* from) {
  Lanes values;
  std::memcpy(&values, from, sizeof(values));
  return values;
}

template <typename Lanes>
HWY_INLINE void write(Lanes values, float* to) {
  std::memcpy(to, &values, sizeof(values));
}

enum class Dot { pairs, vnni_pairs, vnni_quads };

// Adds to each sum the dot product of the values in one word of each factor. Highway has these
// only from version 1.0.5, and VNNI only for processors newer than Cascade Lake.
template <Dot dot>
HWY_INLINE Words add_dot(Words sums, [[maybe_unused]] Words left, [[maybe_unused]] Words right) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (dot == Dot::pairs || HWY_TARGET == HWY_AVX2) {
    Words products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"(sums), "=&v"(products)
        : "v"(left), "v"(right));
  } else if constexpr (dot == Dot::vnni_pairs) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right));
  } else {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(left), "v"(right));
  }
#endif
  return sums;
}

// Without VNNI, 8 bits take as many instructions as 16, and saturate.
Arithmetic lowest_arithmetic() {
  if (HWY_TARGET == HWY_AVX3 && use_vnni()) return Arithmetic::int8;
  return HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 ? Arithmetic::int16 : Arithmetic::float32;
}

// The packed order is: panel, tap, group, word, column. Before a group's words come each column's
// scale, and the sum that its matrix multiplications start from.
constexpr int64_t header_words = 2;

int64_t words_per_column(const FrameLayout& layout, int64_t taps) {
  return taps * (layout.groups * header_words + divide_up(layout.channels, layout.values_per_word));
}

// Fills one tap of one panel, and returns its end.
float* pack_tap(const Matrix& columns, const FrameLayout& layout, float* to) {
  const int64_t width = divide_up(columns.rows, lanes) * lanes;
  const QuantisedFrames frames = quantise(columns, layout, nullptr);
  for (int64_t group = 0; group < layout.groups; ++group) {
    const int64_t words = layout.words_in(group);
    std::fill_n(to, (columns.rows < width ? header_words + words : header_words) * width, 0.0F);
    for (int64_t column = 0; column < columns.rows; ++column)
      to[column] = frames.scales[column * layout.groups + group];
    const int32_t* from = frames.words + group * layout.group_words;
    transpose({reinterpret_cast<const float*>(from), columns.rows, words, layout.words},
              {to + header_words * width, width});
    // The instruction takes unsigned bytes on the left and signed ones on the right. So these lose
    // their offset, and each sum starts from minus what the left one will add.
    for (int64_t at = 0; layout.arithmetic == Arithmetic::int8 && at < width; at += lanes) {
      const Words offsets = Words{} + static_cast<int32_t>(0x80808080U);
      Words added{};
      for (int64_t word = header_words; word < header_words + words; ++word) {
        const Words values = read<Words>(to + word * width + at) ^ offsets;
        write(values, to + word * width + at);
        added = add_dot<Dot::vnni_quads>(added, offsets, values);
      }
      write(-added, to + width + at);
    }
    to += (header_words + words) * width;
  }
  return to;
}

void pack_integer_panels(const Matrix& matrix, PackedMatrix& packed) {
  const FrameLayout layout(packed.arithmetic, matrix.rows / packed.taps);
  float* to = packed.panels.reserve(divide_up(matrix.columns, lanes) * lanes *
                                    words_per_column(layout, packed.taps));
  for (int64_t column = 0; column < matrix.columns; column += panel_width) {
    for (int64_t tap = 0; tap < packed.taps; ++tap) {
      const Matrix part =
          matrix.row_range(tap * layout.channels, (tap + 1) * layout.channels).transposed();
      to = pack_tap(part.row_range(column, std::min(matrix.columns, column + panel_width)), layout,
                    to);
    }
  }
}

struct IntegerTile {
  const FrameLayout& layout;
  int64_t taps;
  QuantisedFrames left;
  int64_t frames_per_row;
  int64_t rows;
  const float* panel;
  Output out;
  int64_t columns;
  // Each tile fetches its share of the next panel, so that no tile waits for memory.
  const char* prefetch;
  int64_t prefetch_step;
};

template <Dot dot, int vectors>
HWY_NOINLINE void multiply_integer_tile(const IntegerTile& tile) {
  constexpr int64_t width = vectors * lanes;
  const FrameLayout layout = tile.layout;
  std::array<const int32_t*, tile_rows> rows{};
  std::array<const float*, tile_rows> scales{};
  for (int64_t row = 0; row < tile_rows; ++row) {
    // A short tile repeats its last row and drops the surplus below.
    const int64_t frame = std::min(row, tile.rows - 1) * tile.frames_per_row;
    rows[row] = tile.left.words + frame * layout.words;
    scales[row] = tile.left.scales + frame * layout.groups;
  }
  HWY_ALIGN std::array<float, tile_rows * width> totals;  // NOLINT(*-member-init)
  const bool whole = tile.rows == tile_rows && tile.columns == width;
  const float* panel = tile.panel;
  const char* prefetch = tile.prefetch;
  const int64_t prefetch_step = tile.prefetch_step;
  const int64_t parts = tile.taps * layout.groups;
  for (int64_t part = 0, group = 0, tap_start = 0; part < parts; ++part) {
    const float* header = panel;
    panel += header_words * width;
    Words sums[tile_rows][vectors];  // NOLINT(modernize-avoid-c-arrays): GCC spills a std::array
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
      const Words start = read<Words>(header + width + vector * lanes);
#pragma GCC unroll 6
      for (auto& row : sums) row[vector] = start;
    }
    int64_t at = tap_start + group * layout.group_words;
    const int64_t end = at + layout.words_in(group);
    if (++group == layout.groups) {
      group = 0;
      tap_start += layout.words;
    }
    for (; at != end; ++at) {  // as a do loop, GCC 12 spills the sums
      __builtin_prefetch(prefetch, 0, 2);
      prefetch += prefetch_step;
      Words weights[vectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector)
        weights[vector] = read<Words>(panel + vector * lanes);
      panel += width;
#pragma GCC unroll 6
      for (int64_t row = 0; row < tile_rows; ++row) {
        const Words values = Words{} + rows[row][at];
#pragma GCC unroll 4
        for (int vector = 0; vector < vectors; ++vector)
          sums[row][vector] = add_dot<dot>(sums[row][vector], values, weights[vector]);
      }
    }
    const Output target = whole && part + 1 == parts ? tile.out : Output{totals.data(), width};
#pragma GCC unroll 6
    for (int64_t row = 0; row < tile_rows; ++row) {
      const float row_scale = scales[row][part];
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector) {
        const Reals sum = __builtin_convertvector(sums[row][vector], Reals) *
                          read<Reals>(header + vector * lanes);
        const Reals before =
            part == 0 ? Reals{} : read<Reals>(totals.data() + row * width + vector * lanes);
        write(sum * row_scale + before, target.row(row) + vector * lanes);
      }
    }
  }
  for (int64_t row = 0; !whole && row < tile.rows; ++row)
    std::copy_n(totals.data() + row * width, tile.columns, tile.out.row(row));
}

template <Dot dot>
constexpr std::array integer_tiles{multiply_integer_tile<dot, 1>, multiply_integer_tile<dot, 2>,
                                   multiply_integer_tile<dot, std::min(3, panel_vectors)>,
                                   multiply_integer_tile<dot, panel_vectors>};

void multiply_integer_block(const Matrix& left, const PackedMatrix& right, Output out,
                            const Block& block) {
  const FrameLayout layout(right.arithmetic, right.rows / right.taps);
  const auto& kernels = right.arithmetic == Arithmetic::int8      ? integer_tiles<Dot::vnni_quads>
                        : lowest_arithmetic() == Arithmetic::int8 ? integer_tiles<Dot::vnni_pairs>
                                                                  : integer_tiles<Dot::pairs>;
  // A convolution's rows overlap, and each frame under them is quantised once.
  const int64_t rows = block.end_row - block.first_row;
  const int64_t frames_per_row = right.taps == 1 ? 1 : left.row_stride / layout.channels;
  Matrix frames = left.row_range(block.first_row, block.end_row);
  if (right.taps > 1)
    frames = {frames.data, (rows - 1) * frames_per_row + right.taps, layout.channels,
              layout.channels};
  const QuantisedFrames quantised = quantise(frames, layout, left.centre);

  const int64_t depth = words_per_column(layout, right.taps);
  const int64_t prefetch_step =
      divide_up(panel_width * int64_t{sizeof(float)}, divide_up(rows, tile_rows));
  for (int64_t column = block.first_column; column < block.end_column; column += panel_width) {
    const int64_t columns = std::min(panel_width, block.end_column - column);
    const int64_t vectors = divide_up(columns, lanes);
    const float* panel = right.panels.data() + column * depth;
    const auto* next = reinterpret_cast<const char*>(panel + depth * vectors * lanes);
    for (int64_t row = 0; row < rows; row += tile_rows, next += prefetch_step * depth) {
      const int64_t frame = row * frames_per_row;
      kernels[vectors - 1](
          {layout,
           right.taps,
           {quantised.words + frame * layout.words, quantised.scales + frame * layout.groups},
           frames_per_row,
           std::min(tile_rows, rows - row),
           panel,
           {out.row(block.first_row + row) + column, out.row_stride},
           columns,
           next,
           prefetch_step});
    }
  }
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(lowest_arithmetic);
HWY_EXPORT(pack_integer_panels);
HWY_EXPORT(multiply_integer_block);

bool use_vnni([[maybe_unused]] bool allow) {
#if HWY_ARCH_X86
  static const bool used = allow && __builtin_cpu_supports("avx512vnni");
  return used;
#else
  return false;
#endif
}

Arithmetic available_arithmetic(Arithmetic wanted, int64_t channels) {
  // A frame of a few values would spend more on its scale than it saves.
  const Arithmetic by_shape = channels % int8_group == 0 ? Arithmetic::int8
                              : channels >= 16           ? Arithmetic::int16
                                                         : Arithmetic::float32;
  return std::min({wanted, by_shape, HWY_DYNAMIC_DISPATCH(lowest_arithmetic)()});
}

void pack_integers(const Matrix& matrix, PackedMatrix& packed) {
  HWY_DYNAMIC_DISPATCH(pack_integer_panels)(matrix, packed);
}

void multiply_integers(const Matrix& left, const PackedMatrix& right, Output out,
                       const Block& block) {
  HWY_DYNAMIC_DISPATCH(multiply_integer_block)(left, right, out, block);
}

}  // namespace mgc::nn::cpu
#endif
