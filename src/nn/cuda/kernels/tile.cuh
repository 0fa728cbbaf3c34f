#pragma once

// A block's matrix multiplication, with a result of 64 × 128 that stays in registers. A warp has 16
// columns of all rows, so it can add up a column by itself.
//
// It is compiled for a TYPE, which for `float` means no tensor cores, and STAGES in the pipeline.

#include "common.cuh"

constexpr int tile_columns = mlp_threads / 32 * tile_strip;
constexpr int chunk = 16 / sizeof(TYPE);
constexpr int tile_depth = 8 * chunk;
constexpr int most_gathered = tile_index_bytes / sizeof(int);

/// A lane's share: four columns from `own_column()` of the rows `own_row(0)` to `own_row(7)`.
struct Tile {
  Four row[8] = {0, 0, 0, 0, 0, 0, 0, 0};
};

inline int own_row(int index) {
  return 8 * index + lane() / 4;
}

inline int own_column() {
  return tile_strip * warp() + lane() % 2 * 8 + lane() % 4 / 2 * 4;
}

/// Rows in global memory, with zeros all around them. `chunk` divides the columns.
struct Operand {
  const TYPE* data;
  int stride;
  int rows;
  int columns;
  /// Whether its rows are those that `gather` was last given.
  bool gathered = false;
};

struct alignas(16) TileStage {
  TYPE left[tile_rows * (tile_depth + chunk)];
  TYPE right[tile_depth * (tile_columns + chunk)];
};

struct TileMemory {
  int gathered[most_gathered];
  TileStage stages[STAGES];
};

static_assert(sizeof(TileStage) <= tile_stage_bytes);
extern __shared__ TileMemory shared[];

inline void gather(const int* rows, int count) {
  __syncthreads();
  for (int at = threadIdx.x; at < count; at += mlp_threads) shared->gathered[at] = rows[at];
}

template <int rows, int columns>
void fetch(TYPE* to, const Operand& from, int first_row, int first_column) {
  constexpr int across = columns / chunk;
  const int column = threadIdx.x % across * chunk;
#pragma unroll
  for (int pass = 0; pass < rows * across / mlp_threads; ++pass) {
    const int row = pass * (mlp_threads / across) + threadIdx.x / across;
    const bool present = first_row + row < from.rows && first_column + column < from.columns;
    const long source = !present        ? 0
                        : from.gathered ? shared->gathered[first_row + row]
                                        : first_row + row;
    copy_async(to + row * (columns + chunk) + column,
               from.data + source * from.stride + (present ? first_column + column : 0), present);
  }
}

template <bool transposed, typename T>
void multiply_stage(const T* left, const T* right, Tile& sum) {
  constexpr int left_stride = (transposed ? tile_rows : tile_depth) + chunk;
  constexpr int right_stride = tile_columns + chunk;
  const auto left_at = [&](int row, int depth) {
    return left + (transposed ? depth * left_stride + row : row * left_stride + depth);
  };
  if constexpr (sizeof(T) == 4) {
#pragma unroll 8
    for (int depth = 0; depth < tile_depth; ++depth) {
      const Four columns = load(right + depth * right_stride + own_column());
#pragma unroll
      for (int i = 0; i < 8; ++i) sum.row[i] = sum.row[i] + columns * *left_at(own_row(i), depth);
    }
  } else {
#pragma unroll
    for (int depth = 0; depth < tile_depth; depth += 16) {
      const Fragment columns = load_fragment<false, true>(
          right + depth * right_stride + tile_strip * warp(), right_stride);
#pragma unroll
      for (int i = 0; i < 8; i += 2) {
        multiply<T>(load_fragment<true, transposed>(left_at(8 * i, depth), left_stride), columns,
                    sum.row[i], sum.row[i + 1]);
      }
    }
  }
}

/// The first 64 × 128 of left × right, or of leftᵀ × right. It sees all that the block has written.
template <bool transposed>
Tile product(const Operand& left, const Operand& right) {
  const int steps = (right.rows + tile_depth - 1) / tile_depth;
  const auto start = [&](int step) {
    TileStage& stage = shared->stages[step % STAGES];
    if (step < steps) {
      if (transposed) fetch<tile_depth, tile_rows>(stage.left, left, step * tile_depth, 0);
      if (!transposed) fetch<tile_rows, tile_depth>(stage.left, left, 0, step * tile_depth);
      fetch<tile_depth, tile_columns>(stage.right, right, step * tile_depth, 0);
    }
    commit_copies();
  };
  __syncthreads();
  for (int step = 0; step < STAGES - 1; ++step) start(step);
  Tile sum;
  for (int step = 0; step < steps; ++step) {
    await_copies<STAGES - 2>();
    start(step + STAGES - 1);
    const TileStage& stage = shared->stages[step % STAGES];
    if (tile_strip * warp() < right.columns)
      multiply_stage<transposed>(stage.left, stage.right, sum);
  }
  if (sizeof(TYPE) == 4) return sum;
  // Neighbouring lanes trade a pair of columns, and so each has four in a row.
#pragma unroll
  for (Four& row : sum.row) {
    const bool odd = lane() % 2 != 0;
    const float first = exchange(odd ? row.at[0] : row.at[2], 1);
    const float second = exchange(odd ? row.at[1] : row.at[3], 1);
    row =
        odd ? Four(first, second, row.at[2], row.at[3]) : Four(row.at[0], row.at[1], first, second);
  }
  return sum;
}
