#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "mgc/core/parallel.h"
#include "nn/cpu/bfloat16.h"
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

enum class Dot { pairs, short_quads, vnni_pairs, vnni_quads };

// Adds to each sum the dot product of the values in one word of each factor. Highway has these
// only from version 1.0.5, and VNNI only for processors newer than Cascade Lake.
template <Dot dot>
HWY_INLINE Words add_dot(Words sums, [[maybe_unused]] Words left, [[maybe_unused]] Words right) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (dot == Dot::short_quads) {
    Words products;
    asm("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
        : "+v"(sums), "=&v"(products)
        : "v"(left), "v"(right));
  } else if constexpr (dot == Dot::pairs || HWY_TARGET == HWY_AVX2) {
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

Arithmetic lowest_arithmetic() {
  if (HWY_TARGET == HWY_AVX3 && use_vnni()) return Arithmetic::int8;
  return HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 ? Arithmetic::int7 : Arithmetic::float32;
}

// The packed order is: panel, tap, group, word, column. Before a group comes each column's scale,
// and before each of its runs the sum to start from.
int64_t words_per_column(const FrameLayout& layout, int64_t taps) {
  return taps *
         (layout.groups * (1 + layout.runs) + divide_up(layout.channels, layout.values_per_word));
}

// The instructions take unsigned bytes on the left and signed ones on the right. So a run's weights
// lose their offset, and its sums start from minus what the left one will add.
template <Dot dot>
void move_offset(const FrameLayout& layout, float* run, int64_t words, int64_t width) {
  using Bytes = uint8_t __attribute__((vector_size(sizeof(Words))));
  using Shorts = uint16_t __attribute__((vector_size(sizeof(Words))));
  const Words offsets = Words{} + offset_of(layout.arithmetic);
  for (int64_t at = 0; at < width; at += lanes) {
    Words added{};
    for (int64_t word = 1; word <= words; ++word) {
      const Bytes values = read<Bytes>(run + word * width + at) - Bytes(offsets);
      write(values, run + word * width + at);
      added = add_dot<dot>(added, offsets, Words(values));
    }
    write(dot == Dot::short_quads ? Words(-Shorts(added)) : -added, run + at);
  }
}

// Fills one tap of one panel, and returns its end.
float* pack_tap(const Matrix& columns, const FrameLayout& layout, float* to) {
  const int64_t width = divide_up(columns.rows, lanes) * lanes;
  const QuantisedFrames frames = quantise(columns, layout, nullptr);
  for (int64_t group = 0; group < layout.groups; ++group) {
    const int64_t words = layout.words_in(group) / layout.runs;
    std::fill_n(to, width, 0.0F);
    for (int64_t column = 0; column < columns.rows; ++column)
      to[column] = frames.scales[column * layout.groups + group];
    to += width;
    for (int64_t run = 0; run < layout.runs; ++run, to += (1 + words) * width) {
      std::fill_n(to, (columns.rows < width ? 1 + words : 1) * width, 0.0F);
      const int32_t* from = frames.words + group * layout.group_words + run * words;
      transpose({reinterpret_cast<const float*>(from), columns.rows, words, layout.words},
                {to + width, width});
      if (layout.arithmetic == Arithmetic::int8)
        move_offset<Dot::vnni_quads>(layout, to, words, width);
      if (layout.arithmetic == Arithmetic::int7)
        move_offset<Dot::short_quads>(layout, to, words, width);
    }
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

/// The sums of `tile_rows` rows with one panel, in registers.
template <Dot dot, int vectors>
struct IntegerTile {
  static constexpr int64_t width = vectors * lanes;

  std::array<const int32_t*, tile_rows> rows;
  const float* panel;
  // Each tile fetches its share of the next panel, so that no tile waits for memory.
  const char* prefetch;
  int64_t prefetch_step;
  Words sums[tile_rows][vectors];  // NOLINT(modernize-avoid-c-arrays): GCC spills a std::array

  HWY_INLINE void start_run() {
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
#pragma GCC unroll 6
      for (auto& row : sums) row[vector] = read<Words>(panel + vector * lanes);
    }
    panel += width;
  }

  template <int words>
  HWY_INLINE void add_words(int64_t first) {
#pragma GCC unroll 16
    for (int word = 0; word < words; ++word, panel += width) {
      if (word % 4 == 0)
        __builtin_prefetch(std::exchange(prefetch, prefetch + std::min(words, 4) * prefetch_step),
                           0, 2);
      Words weights[vectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector)
        weights[vector] = read<Words>(panel + vector * lanes);
#pragma GCC unroll 6
      for (int64_t row = 0; row < tile_rows; ++row) {
        const Words values = Words{} + rows[row][first + word];
#pragma GCC unroll 4
        for (int vector = 0; vector < vectors; ++vector)
          sums[row][vector] = add_dot<dot>(sums[row][vector], values, weights[vector]);
      }
    }
  }

  /// Adds each pair of 16-bit sums to a 32-bit one of `wide`.
  HWY_INLINE void widen(float* wide) {
#pragma GCC unroll 6
    for (const auto& row : sums) {
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector, wide += lanes)
        write(add_dot<Dot::pairs>(read<Words>(wide), row[vector], Words{} + 0x10001), wide);
    }
    asm("" ::: "memory");  // or GCC keeps them in registers too, and spills
  }
};

struct IntegerPanel {
  const FrameLayout& layout;
  int64_t taps;
  QuantisedFrames left;
  int64_t frames_per_row;
  int64_t rows;
  const float* weights;
  const float* next_weights;
  int64_t prefetch_step;
  Output out;
  int64_t columns;
};

template <Dot dot, int vectors>
HWY_NOINLINE void multiply_integer_panel(const IntegerPanel& given) {
  constexpr int64_t width = vectors * lanes;
  // Copies, which the stores below cannot alias.
  const IntegerPanel panel = given;
  const FrameLayout layout = panel.layout;
  const int64_t parts = panel.taps * layout.groups;
  HWY_ALIGN std::array<float, tile_rows * width> totals;  // NOLINT(*-member-init)
  HWY_ALIGN std::array<float, tile_rows * width> wide{};
  IntegerTile<dot, vectors> tile;  // NOLINT(*-member-init)
  tile.prefetch = reinterpret_cast<const char*>(panel.next_weights);
  tile.prefetch_step = panel.prefetch_step;
  for (int64_t first = 0; first < panel.rows; first += tile_rows) {
    const int64_t rows = std::min(tile_rows, panel.rows - first);
    const Output out{panel.out.row(first), panel.out.row_stride};
    std::array<const float*, tile_rows> scales{};
#pragma GCC unroll 6
    for (int64_t row = 0; row < tile_rows; ++row) {
      // A short tile repeats its last row and drops the surplus below.
      const int64_t own = std::min(row, rows - 1);
      const int64_t frame = (first + own) * panel.frames_per_row;
      tile.rows[row] = panel.left.words + frame * layout.words;
      scales[row] = panel.left.scales + frame * layout.groups;
      for (int64_t column = 0; column < width; column += 16)
        __builtin_prefetch(out.row(own) + column, 1);
    }
    const bool whole = rows == tile_rows && panel.columns == width;
    tile.panel = panel.weights;
    for (int64_t part = 0, group = 0, tap_start = 0; part < parts; ++part) {
      const float* column_scales = std::exchange(tile.panel, tile.panel + width);
      int64_t at = tap_start + group * layout.group_words;
      const int64_t end = at + layout.words_in(group);
      if (++group == layout.groups) {
        group = 0;
        tap_start += layout.words;
      }
      if constexpr (dot == Dot::short_quads) {
        for (; at != end; at += int7_run) {
          tile.start_run();
          tile.template add_words<int7_run>(at);
          tile.widen(wide.data());
        }
      } else {
        tile.start_run();
        if constexpr (HWY_TARGET == HWY_AVX2) {  // with AVX-512's 24 sums, GCC would spill
          for (; at + 4 <= end; at += 4) tile.template add_words<4>(at);
        }
        for (; at != end; ++at) tile.template add_words<1>(at);
      }
      const Output target = whole && part + 1 == parts ? out : Output{totals.data(), width};
#pragma GCC unroll 6
      for (int64_t row = 0; row < tile_rows; ++row) {
        const float row_scale = scales[row][part];
#pragma GCC unroll 4
        for (int vector = 0; vector < vectors; ++vector) {
          const int64_t place = row * width + vector * lanes;
          const Words sum =
              dot == Dot::short_quads ? read<Words>(&wide[place]) : tile.sums[row][vector];
          if (dot == Dot::short_quads) write(Words{}, &wide[place]);
          const Reals scaled =
              __builtin_convertvector(sum, Reals) * read<Reals>(column_scales + vector * lanes);
          const Reals before = part == 0 ? Reals{} : read<Reals>(&totals[place]);
          write(scaled * row_scale + before, target.row(row) + vector * lanes);
        }
      }
    }
    for (int64_t row = 0; !whole && row < rows; ++row)
      std::copy_n(&totals[row * width], panel.columns, out.row(row));
  }
}

template <Dot dot>
constexpr std::array integer_kernels{multiply_integer_panel<dot, 1>, multiply_integer_panel<dot, 2>,
                                     multiply_integer_panel<dot, std::min(3, panel_vectors)>,
                                     multiply_integer_panel<dot, panel_vectors>};

void multiply_integer_block(const Matrix& left, const PackedMatrix& right, Output out,
                            const Block& block) {
  const FrameLayout layout(right.arithmetic, right.rows / right.taps);
  const auto& kernels = right.arithmetic == Arithmetic::int8   ? integer_kernels<Dot::vnni_quads>
                        : right.arithmetic == Arithmetic::int7 ? integer_kernels<Dot::short_quads>
                        : lowest_arithmetic() == Arithmetic::int8 ? integer_kernels<Dot::vnni_pairs>
                                                                  : integer_kernels<Dot::pairs>;
  const int64_t rows = block.end_row - block.first_row;
  const auto [quantised, frames_per_row] = quantise_block(left, block, layout, right.taps);
  const int64_t depth = words_per_column(layout, right.taps);
  const int64_t prefetch_step =
      divide_up(panel_width * int64_t{sizeof(float)}, divide_up(rows, tile_rows));
  for (int64_t column = block.first_column; column < block.end_column; column += panel_width) {
    const int64_t columns = std::min(panel_width, block.end_column - column);
    const int64_t vectors = divide_up(columns, lanes);
    const float* panel = right.panels.data() + column * depth;
    kernels[vectors - 1]({layout,
                          right.taps,
                          quantised,
                          frames_per_row,
                          rows,
                          panel,
                          panel + depth * vectors * lanes,
                          prefetch_step,
                          {out.row(block.first_row) + column, out.row_stride},
                          columns});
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
  if (takes_bytes(wanted) && use_bfloat16() && channels % bfloat16_depth == 0)
    return Arithmetic::bfloat16;
  // A frame of a few values would spend more on its scale than it saves.
  const Arithmetic by_shape = channels % int8_group == 0 ? Arithmetic::int7
                              : channels >= 16           ? Arithmetic::int16
                                                         : Arithmetic::float32;
  const Arithmetic lowest = HWY_DYNAMIC_DISPATCH(lowest_arithmetic)();
  const Arithmetic taken = std::min({wanted, by_shape, lowest});
  // Only VNNI has int8.
  return taken == Arithmetic::int8 && lowest != taken ? Arithmetic::int16 : taken;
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
