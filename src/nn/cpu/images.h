#pragma once

// Convolutions of images, each as matrix multiplications, with their gradients.

#include <functional>

#include "nn/cpu/kernels.h"

namespace mgc::nn::cpu {

/// [items, rows, columns, channels], contiguous. Filters are images too, one for each output.
struct Images {
  float* data;
  int64_t items;
  int64_t rows;
  int64_t columns;
  int64_t channels;

  [[nodiscard]] int64_t positions() const { return items * rows * columns; }
  [[nodiscard]] float* at(int64_t item, int64_t row, int64_t column) const {
    return data + ((item * rows + row) * columns + column) * channels;
  }
};

/// Runs `body(0)` to `body(count - 1)` on some threads.
using Loop = void (*)(int64_t count, const std::function<void(int64_t)>& body);

/// Each member is for the rows, then the columns. The padding is zeros, on both sides.
struct Patches {
  std::array<int64_t, 2> size;
  std::array<int64_t, 2> stride;
  std::array<int64_t, 2> padding;

  /// How many fit along an axis of this length.
  [[nodiscard]] int64_t along(size_t axis, int64_t length) const {
    return (length + 2 * padding[axis] - size[axis]) / stride[axis] + 1;
  }
};

/// Fills `all` with a row for each of the outputs from `begin` to `end`, counted through all items.
void gather_patches(const Images& x, const Patches& patches, int64_t begin, int64_t end,
                    float* all);

/// 3 × 3 filters with a stride of 1, in Winograd's form F(4 × 4, 3 × 3) (Lavin and Gray, 2016): a
/// tile of 16 outputs takes 36 multiplications in place of 144.
struct WinogradFilters {
  std::array<PackedMatrix, 36> by_point;
};

/// The transforms would magnify the rounding of 8 bits, so `lowest` counts as int16 at most.
void winograd_transform(const Images& filters, Arithmetic lowest, WinogradFilters& transformed,
                        Loop loop);
/// `bias` may be null.
void winograd_convolve(const Images& x, int64_t padding, const WinogradFilters& filters,
                       const float* bias, const Images& out, Loop loop);
/// From the gradient at the output, `outer`, to that of the filters.
void winograd_filter_gradient(const Images& x, int64_t padding, const Images& outer,
                              Arithmetic lowest, const Images& out, Loop loop);

}  // namespace mgc::nn::cpu
