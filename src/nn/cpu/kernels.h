#pragma once

// The tuned kernels. They know nothing of tensors, are compiled once for each instruction
// set, and give the same bits whatever the number of threads.

#include <hwy/aligned_allocator.h>

#include <array>
#include <cstdint>

#include "mgc/nn/activation.h"
#include "mgc/nn/precision.h"

namespace mgc::nn::cpu {

/// Rows in integers; see integer.h.
struct QuantisedFrames {
  /// Frames × FrameLayout::words. Bytes are offset by `offset_of` their arithmetic.
  const int32_t* words = nullptr;
  /// Frames × groups.
  const float* scales = nullptr;
};

/// A matrix to read. One of its strides is 1; rows may overlap, as a convolution's patches do.
struct Matrix {
  const float* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  /// If not null, a matrix multiplication in 8 bits subtracts this from each frame first.
  const float* centre = nullptr;
  /// If not null, the same rows as the right factor's arithmetic takes them.
  QuantisedFrames quantised;

  [[nodiscard]] Matrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
  [[nodiscard]] Matrix row_range(int64_t begin, int64_t end) const {
    return {data + begin * row_stride, end - begin, columns, row_stride, column_stride};
  }
};

/// Rows to write, of a size that the operation implies.
struct Output {
  float* data = nullptr;
  int64_t row_stride = 0;

  [[nodiscard]] float* row(int64_t index) const { return data + index * row_stride; }
};

/// Aligned floats that only ever grow, so that scratch space is allocated once.
class Buffer {
 public:
  float* reserve(int64_t size);
  [[nodiscard]] const float* data() const { return floats_.get(); }

 private:
  hwy::AlignedFreeUniquePtr<float[]> floats_;  // NOLINT(modernize-avoid-c-arrays)
  int64_t capacity_ = 0;
};

/// The right-hand side of a matrix multiplication, cut into the panels that the micro-kernel reads.
struct PackedMatrix {
  Buffer panels;
  int64_t rows = 0;
  int64_t columns = 0;
  Arithmetic arithmetic = Arithmetic::float32;
  int64_t taps = 1;
};

/// What follows a matrix multiplication while it is still in cache, in this order.
struct Epilogue {
  const float* bias = nullptr;
  Activation activation = Activation::none;
  float dropout = 0;
  uint32_t dropout_seed = 0;
  /// Added last; laid out like the output.
  const float* residual = nullptr;
};

/// With several `taps`, each row of the left factor will be that many frames of a convolution's
/// input, which lie one after another.
void pack(const Matrix& matrix, PackedMatrix& packed, Arithmetic lowest = Arithmetic::float32,
          int64_t taps = 1);
/// `matrix` has contiguous rows.
void transpose(Matrix matrix, Output out);

/// out = left × right, on the calling thread.
void multiply(const Matrix& left, const PackedMatrix& right, Output out);
/// The same for a right factor that serves once. With `accumulate` it adds to `out`.
void add_product(const Matrix& left, const Matrix& right, Arithmetic lowest, Output out,
                 bool accumulate);
/// out = epilogue(left × right), on the pool.
void linear(const Matrix& left, const PackedMatrix& right, Output out, const Epilogue& epilogue);

/// Applies `epilogue` to the given rows and columns of `out`.
struct Block {
  int64_t first_row, end_row, first_column, end_column;
};
void finish(Output out, const Block& block, const Epilogue& epilogue);

struct Norm {
  const float* scale;
  const float* shift;
  float epsilon;
};
void layer_norm(const Matrix& input, const Norm& norm, Activation activation, Output out);

/// Of each row. Both results are contiguous, and no probability is below 1e-31.
void softmax(const Matrix& logits, float* logarithms, float* probabilities);

/// Rounds to float16, but leaves a value that is too large for one.
void round_to_half(const float* values, int64_t count, float* out);
/// The mean of up to 64 rows that are spread evenly over the matrix.
void typical_row(const Matrix& matrix, float* out);

/// out = gradient × scale where activated > 0, else 0: the backward pass through ReLU and dropout.
void mask_gradient(const float* gradient, const float* activated, float scale, int64_t count,
                   float* out);

/// A convolution with 3 taps and stride 2, transformed for `winograd_convolve`.
struct WinogradWeights {
  std::array<PackedMatrix, 4> even;
  PackedMatrix odd;
};
/// `weight` is outputs × (3 × inputs), tap by tap.
WinogradWeights winograd_transform(const Matrix& weight, Arithmetic lowest);
/// `input` is time × channels; `out` gets (time - 1) / 2 rows.
void winograd_convolve(const Matrix& input, const WinogradWeights& weights, Output out,
                       const Epilogue& epilogue);

/// Null pointers stand for no bias. See nn::RelativeBias for the shapes.
struct AttentionBias {
  const float* by_distance = nullptr;
  const float* gate = nullptr;
};
/// `qkv` is time × (3 × width); `out` gets time × width.
void attention(const Matrix& qkv, int64_t heads, const AttentionBias& bias, Arithmetic lowest,
               Output out);

}  // namespace mgc::nn::cpu
