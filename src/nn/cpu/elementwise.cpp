#include <cmath>
#include <numeric>

#include "mgc/core/parallel.h"
#include "nn/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

HWY_INLINE Vector activate(Vector x, Activation activation) {
  if (activation == Activation::gelu) return gelu(x);
  if (activation == Activation::rough_gelu) return rough_gelu(x);
  if (activation == Activation::silu) return silu(x);
  if (activation == Activation::relu) return hn::IfThenZeroElse(hn::Lt(x, splat(0)), x);
  return x;
}

// Each element's fate is a hash (MurmurHash3's finaliser) of its position and the seed, so it
// depends on neither the threads nor the vector width.
HWY_INLINE Vector drop_out(Vector x, int64_t position, const Epilogue& epilogue) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  auto hash = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<uint32_t>(position)));
  hash = hn::Xor(hn::Mul(hash, hn::Set(words, 0x9e3779b1U)), hn::Set(words, epilogue.dropout_seed));
  hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<16>(hash)), hn::Set(words, 0x85ebca6bU));
  hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<13>(hash)), hn::Set(words, 0xc2b2ae35U));
  const Vector draw = hn::ConvertTo(Floats(), hn::BitCast(integers, hn::ShiftRight<8>(hash)));
  return hn::IfThenZeroElse(hn::Lt(draw, splat(epilogue.dropout * 0x1p24F)),
                            hn::Mul(x, splat(1 / (1 - epilogue.dropout))));
}

void finish_block(Output out, const Block& given_block, const Epilogue& given_epilogue) {
  // Copies, which the stores below cannot alias.
  const Block block = given_block;
  const Epilogue epilogue = given_epilogue;
  if (epilogue.bias == nullptr && epilogue.activation == Activation::none &&
      epilogue.dropout == 0 && epilogue.residual == nullptr) {
    return;
  }
  for (int64_t row = block.first_row; row < block.end_row; ++row) {
    for (int64_t column = block.first_column; column < block.end_column; column += lanes) {
      const int64_t count = block.end_column - column;
      const int64_t position = row * out.row_stride + column;
      Vector x = load(out.data + position, count);
      if (epilogue.bias != nullptr) x = hn::Add(x, load(epilogue.bias + column, count));
      x = activate(x, epilogue.activation);
      if (epilogue.dropout > 0) x = drop_out(x, position, epilogue);
      if (epilogue.residual != nullptr) x = hn::Add(x, load(epilogue.residual + position, count));
      store(x, out.data + position, count);
    }
  }
}

void normalise_rows(const Matrix& input, Norm norm, Activation activation, Output out) {
  const int64_t width = input.columns;
  for (int64_t row = 0; row < input.rows; ++row) {
    const float* from = input.data + row * input.row_stride;
    Vector sum = splat(0);
    for (int64_t at = 0; at < width; at += lanes) sum = hn::Add(sum, load(from + at, width - at));
    const float mean = sum_lanes(sum) / static_cast<float>(width);
    Vector squares = splat(0);
    for (int64_t at = 0; at < width; at += lanes) {
      const Vector centred = hn::Sub(load(from + at, width - at, mean), splat(mean));
      squares = hn::MulAdd(centred, centred, squares);
    }
    const float variance = sum_lanes(squares) / static_cast<float>(width);
    const Vector inverse = splat(1 / std::sqrt(variance + norm.epsilon));
    for (int64_t at = 0; at < width; at += lanes) {
      const int64_t count = width - at;
      const Vector unit = hn::Mul(hn::Sub(load(from + at, count), splat(mean)), inverse);
      const Vector x = hn::MulAdd(unit, load(norm.scale + at, count), load(norm.shift + at, count));
      store(activate(x, activation), out.row(row) + at, count);
    }
  }
}

// Rows are short, so the exponentials are taken across them.
void softmax_rows(const Matrix& logits, float* logarithms, float* probabilities) {
  const int64_t width = logits.columns;
  const int64_t count = logits.rows * width;
  for (int64_t row = 0; row < logits.rows; ++row) {
    const float* from = logits.data + row * logits.row_stride;
    float largest = from[0];
    for (int64_t at = 1; at < width; ++at) largest = std::max(largest, from[at]);
    for (int64_t at = 0; at < width; ++at) logarithms[row * width + at] = from[at] - largest;
  }
  for (int64_t at = 0; at < count; at += lanes)
    store(exp_of_negative(load(logarithms + at, count - at)), probabilities + at, count - at);
  for (int64_t start = 0; start < count; start += width) {
    const float sum = std::accumulate(probabilities + start, probabilities + start + width, 0.0F);
    const float logarithm = std::log(sum);
    const float inverse = 1 / sum;
    for (int64_t at = start; at < start + width; ++at) {
      logarithms[at] -= logarithm;
      probabilities[at] *= inverse;
    }
  }
}

void mask_elements(const float* gradient, const float* activated, float scale, int64_t count,
                   float* out) {
  for (int64_t at = 0; at < count; at += lanes) {
    const auto passed = hn::Gt(load(activated + at, count - at), splat(0));
    const Vector scaled = hn::Mul(load(gradient + at, count - at), splat(scale));
    store(hn::IfThenElseZero(passed, scaled), out + at, count - at);
  }
}

void round_elements(const float* values, int64_t count, float* out) {
  const hn::Rebind<hwy::float16_t, Floats> halves;
  for (int64_t at = 0; at < count; at += lanes) {
    const Vector x = load(values + at, count - at);
    const Vector rounded = hn::PromoteTo(Floats(), hn::DemoteTo(halves, x));
    store(hn::IfThenElse(hn::Le(hn::Abs(x), splat(largest_half)), rounded, x), out + at,
          count - at);
  }
}

void average_rows(const Matrix& matrix, float* out) {
  const int64_t step = divide_up(matrix.rows, 64);
  const Vector share = splat(1.0F / static_cast<float>(divide_up(matrix.rows, step)));
  std::fill_n(out, matrix.columns, 0.0F);
  for (int64_t row = 0; row < matrix.rows; row += step) {
    for (int64_t at = 0; at < matrix.columns; at += lanes) {
      const int64_t count = matrix.columns - at;
      store(hn::MulAdd(load(matrix.data + row * matrix.row_stride + at, count), share,
                       load(out + at, count)),
            out + at, count);
    }
  }
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(finish_block);
HWY_EXPORT(normalise_rows);
HWY_EXPORT(softmax_rows);
HWY_EXPORT(mask_elements);
HWY_EXPORT(round_elements);
HWY_EXPORT(average_rows);

void finish(Output out, const Block& block, const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(finish_block)(out, block, epilogue);
}

void layer_norm(const Matrix& input, const Norm& norm, Activation activation, Output out) {
  parallel_pieces(input.rows, 128, [&](int64_t begin, int64_t end) {
    const Output rows{out.row(begin), out.row_stride};
    HWY_DYNAMIC_DISPATCH(normalise_rows)(input.row_range(begin, end), norm, activation, rows);
  });
}

void softmax(const Matrix& logits, float* logarithms, float* probabilities) {
  HWY_DYNAMIC_DISPATCH(softmax_rows)(logits, logarithms, probabilities);
}

void round_to_half(const float* values, int64_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(round_elements)(values, count, out);
}

void typical_row(const Matrix& matrix, float* out) {
  HWY_DYNAMIC_DISPATCH(average_rows)(matrix, out);
}

void mask_gradient(const float* gradient, const float* activated, float scale, int64_t count,
                   float* out) {
  HWY_DYNAMIC_DISPATCH(mask_elements)(gradient, activated, scale, count, out);
}

}  // namespace mgc::nn::cpu
#endif
