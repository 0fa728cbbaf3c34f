#include <algorithm>
#include <array>

#include "mgc/core/parallel.h"
#include "nn/cpu/bfloat16.h"
#include "nn/cpu/integer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/matmul.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

// A block of the left matrix and two panels of the right one stay in the L2 cache.
constexpr int64_t block_rows = 96;
constexpr int64_t block_depth = 512;

// The packed order is: depth block, panel, row, column. A matrix multiplication reads it front to
// back.
int64_t panel_offset(const PackedMatrix& packed, int64_t first_row, int64_t first_column) {
  const int64_t padded_columns = divide_up(packed.columns, lanes) * lanes;
  return first_row * padded_columns + first_column * std::min(block_depth, packed.rows - first_row);
}

void pack_panels(const Matrix& matrix, PackedMatrix& packed) {
  float* to = packed.panels.reserve(matrix.rows * divide_up(matrix.columns, lanes) * lanes);
  for (int64_t first_row = 0; first_row < matrix.rows; first_row += block_depth) {
    const int64_t depth = std::min(block_depth, matrix.rows - first_row);
    for (int64_t column = 0; column < matrix.columns; column += panel_width) {
      const int64_t used = std::min(panel_width, matrix.columns - column);
      const int64_t width = divide_up(used, lanes) * lanes;
      const float* from =
          matrix.data + first_row * matrix.row_stride + column * matrix.column_stride;
      if (matrix.column_stride == 1) {
        for (int64_t row = 0; row < depth; ++row) {
          for (int64_t at = 0; at < width; at += lanes) {
            store(load(from + row * matrix.row_stride + at, used - at), to + row * width + at);
          }
        }
      } else {
        if (used < width) std::fill_n(to, depth * width, 0.0F);
        transpose({from, used, depth, matrix.column_stride}, {to, width});
      }
      to += depth * width;
    }
  }
}

struct Tile {
  Matrix left;  // up to tile_rows × depth
  const float* panel;
  Output out;
  int64_t columns;
  bool accumulate;
  // Each tile fetches its share of the next panel, so that no tile waits for memory.
  const char* prefetch;
  int64_t prefetch_step;
};

template <int vectors>
HWY_NOINLINE void multiply_tile(const Tile& tile) {
  std::array<const float*, tile_rows> rows{};
  Vector sums[tile_rows][vectors];  // NOLINT(modernize-avoid-c-arrays): GCC spills a std::array
#pragma GCC unroll 6
  for (int64_t row = 0; row < tile_rows; ++row) {
    // A short tile repeats its last row and drops the surplus below.
    rows[row] = tile.left.data + std::min(row, tile.left.rows - 1) * tile.left.row_stride;
    for (int64_t column = 0; column < vectors * lanes; column += 16)
      __builtin_prefetch(tile.out.row(row) + column, 1);
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) sums[row][vector] = splat(0);
  }
  const float* panel = tile.panel;
  const char* prefetch = tile.prefetch;
  const int64_t step = tile.left.column_stride;
  const int64_t end = tile.left.columns * step;
#pragma GCC unroll 2
  for (int64_t at = 0; at != end; at += step) {
    __builtin_prefetch(prefetch, 0, 2);
    prefetch += tile.prefetch_step;
    Vector weights[vectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) weights[vector] = load(panel + vector * lanes);
    panel += vectors * lanes;
#pragma GCC unroll 6
    for (int64_t row = 0; row < tile_rows; ++row) {
      const Vector value = splat(rows[row][at]);
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector) {
        sums[row][vector] = hn::MulAdd(value, weights[vector], sums[row][vector]);
      }
    }
  }
  // Edge tiles go through memory, so that the common case keeps its sums in registers.
  const bool whole = tile.left.rows == tile_rows && tile.columns == vectors * lanes;
  std::array<float, tile_rows * vectors * lanes> edge;  // NOLINT(*-member-init)
  const Output target = whole ? tile.out : Output{edge.data(), vectors * lanes};
  const bool add = whole && tile.accumulate;
#pragma GCC unroll 6
  for (int64_t row = 0; row < tile_rows; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
      float* to = target.row(row) + vector * lanes;
      store(add ? hn::Add(sums[row][vector], load(to)) : sums[row][vector], to);
    }
  }
  for (int64_t row = 0; !whole && row < tile.left.rows; ++row) {
    float* to = tile.out.row(row);
    for (int64_t at = 0; at < tile.columns; ++at) {
      to[at] = target.row(row)[at] + (tile.accumulate ? to[at] : 0);
    }
  }
}

// A transposed operand is read with a long stride, which the caches serve badly: copy it close.
Matrix gather_transposed(const Matrix& block) {
  thread_local Buffer scratch;
  float* to = scratch.reserve(block_rows * block_depth);
  for (int64_t column = 0; column < block.columns; ++column) {
    const float* from = block.data + column * block.column_stride;
    for (int64_t at = 0; at < block.rows; at += lanes) {
      __builtin_prefetch(from + 8 * block.column_stride + at);
      store(load(from + at, block.rows - at), to + column * block_rows + at);
    }
  }
  return {to, block.rows, block.columns, 1, block_rows};
}

// `block` has at most block_rows rows and starts on a panel's edge.
void multiply_block(const Matrix& left, const PackedMatrix& right, Output out, const Block& block) {
  if (right.arithmetic == Arithmetic::bfloat16) return multiply_bfloat16(left, right, out, block);
  if (right.arithmetic != Arithmetic::float32) return multiply_integers(left, right, out, block);
  static constexpr std::array kernels{multiply_tile<1>, multiply_tile<2>,
                                      multiply_tile<std::min(3, panel_vectors)>,
                                      multiply_tile<panel_vectors>};
  const int64_t tiles = divide_up(block.end_row - block.first_row, tile_rows);
  const int64_t prefetch_step = divide_up(panel_width * int64_t{sizeof(float)}, tiles);
  for (int64_t first = 0; first < right.rows; first += block_depth) {
    Matrix part = left.row_range(block.first_row, block.end_row);
    part.data += first * left.column_stride;
    part.columns = std::min(block_depth, right.rows - first);
    if (part.column_stride != 1) part = gather_transposed(part);
    for (int64_t column = block.first_column; column < block.end_column; column += panel_width) {
      const int64_t columns = std::min(panel_width, block.end_column - column);
      const int64_t vectors = divide_up(columns, lanes);
      const float* panel = right.panels.data() + panel_offset(right, first, column);
      const auto* next = reinterpret_cast<const char*>(panel + part.columns * vectors * lanes);
      for (int64_t row = 0; row < part.rows; row += tile_rows) {
        kernels[vectors - 1]({part.row_range(row, std::min(part.rows, row + tile_rows)),
                              panel,
                              {out.row(block.first_row + row) + column, out.row_stride},
                              columns,
                              first > 0,
                              next,
                              prefetch_step});
        next += prefetch_step * part.columns;
      }
    }
  }
}

void multiply_serial(const Matrix& left, const PackedMatrix& right, Output out) {
  for (int64_t row = 0; row < left.rows; row += block_rows) {
    multiply_block(left, right, out,
                   {row, std::min(left.rows, row + block_rows), 0, right.columns});
  }
}

void multiply_parallel(const Matrix& left, const PackedMatrix& right, Output out,
                       const Epilogue& epilogue) {
  if (left.rows == 0) return;
  // Columns are shared out too when there are too few row blocks for the threads.
  const int64_t row_blocks = divide_up(left.rows, block_rows);
  const int64_t height = divide_up(divide_up(left.rows, row_blocks), tile_rows) * tile_rows;
  const int64_t wanted_parts = divide_up(2 * int64_t{thread_count()}, row_blocks);
  const int64_t width = divide_up(right.columns, wanted_parts * panel_width) * panel_width;
  const int64_t parts = divide_up(right.columns, width);
  parallel_for(divide_up(left.rows, height) * parts, [&](int64_t task) {
    const int64_t row = task / parts * height;
    const int64_t column = task % parts * width;
    const Block block{row, std::min(left.rows, row + height), column,
                      std::min(right.columns, column + width)};
    multiply_block(left, right, out, block);
    finish(out, block, epilogue);
  });
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(pack_panels);
HWY_EXPORT(multiply_serial);
HWY_EXPORT(multiply_parallel);

void pack(const Matrix& matrix, PackedMatrix& packed, Arithmetic lowest, int64_t taps) {
  packed.rows = matrix.rows;
  packed.columns = matrix.columns;
  packed.arithmetic = available_arithmetic(lowest, matrix.rows / taps);
  packed.taps = taps;
  if (packed.arithmetic == Arithmetic::bfloat16) return pack_bfloat16(matrix, packed);
  if (packed.arithmetic != Arithmetic::float32) return pack_integers(matrix, packed);
  HWY_DYNAMIC_DISPATCH(pack_panels)(matrix, packed);
}

void multiply(const Matrix& left, const PackedMatrix& right, Output out) {
  HWY_DYNAMIC_DISPATCH(multiply_serial)(left, right, out);
}

void add_product(const Matrix& left, const Matrix& right, Arithmetic lowest, Output out,
                 bool accumulate) {
  thread_local PackedMatrix packed;
  thread_local Buffer space;
  pack(right, packed, lowest);
  if (!accumulate) return multiply(left, packed, out);
  const Output product{space.reserve(left.rows * out.row_stride), out.row_stride};
  multiply(left, packed, product);
  finish(out, {0, left.rows, 0, right.columns}, {.residual = product.data});
}

void linear(const Matrix& left, const PackedMatrix& right, Output out, const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(multiply_parallel)(left, right, out, epilogue);
}

}  // namespace mgc::nn::cpu
#endif
