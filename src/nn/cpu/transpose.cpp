#include <algorithm>
#include <array>
#include <cstring>

#include "nn/cpu/kernels.h"

namespace mgc::nn::cpu {
namespace {

// Every instruction set has vectors of four, and memory bounds this anyway.
using Four = float __attribute__((vector_size(16)));

void transpose_square(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  std::array<Four, 4> rows{};
  for (int64_t row = 0; row < 4; ++row)
    std::memcpy(&rows[row], from + row * from_stride, sizeof(Four));
  const auto low = [](Four a, Four b) { return Four{a[0], b[0], a[1], b[1]}; };
  const auto high = [](Four a, Four b) { return Four{a[2], b[2], a[3], b[3]}; };
  for (int round = 0; round < 2; ++round)
    rows = {low(rows[0], rows[2]), high(rows[0], rows[2]), low(rows[1], rows[3]),
            high(rows[1], rows[3])};
  for (int64_t row = 0; row < 4; ++row) std::memcpy(to + row * to_stride, &rows[row], sizeof(Four));
}

}  // namespace

void transpose(const Matrix matrix, Output out) {
  // Sixteen rows at a time write whole cache lines.
  for (int64_t first = 0; first < matrix.rows; first += 16) {
    const int64_t end = std::min(matrix.rows, first + 16);
    // A narrow strip of a wide matrix is a pattern that the processor does not foresee.
    for (int64_t row = first + 32; row < std::min(matrix.rows, end + 32); ++row)
      __builtin_prefetch(matrix.data + row * matrix.row_stride);
    for (int64_t column = 0; column < matrix.columns; column += 4) {
      int64_t row = first;
      for (; column + 4 <= matrix.columns && row + 4 <= end; row += 4)
        transpose_square(matrix.data + row * matrix.row_stride + column, matrix.row_stride,
                         out.row(column) + row, out.row_stride);
      for (; row < end; ++row) {
        for (int64_t at = column; at < std::min(matrix.columns, column + 4); ++at)
          out.row(at)[row] = matrix.data[row * matrix.row_stride + at];
      }
    }
  }
}

}  // namespace mgc::nn::cpu
