// A convolution with 3 taps and stride 2 is y[t] = w0 e[t] + w2 e[t+1] + w1 o[t], where e and o
// are the input's even and odd rows. Winograd's F(3, 2) gives three outputs of the two-tap part
// with four matrix multiplications in place of six, so the whole takes seven in place of nine:
//
//   m0 = (e0 - e2) w0               y0 = m0 + m1 + m2
//   m1 = (e1 + e2) (w0 + w2) / 2    y1 = m1 - m2
//   m2 = (e2 - e1) (w0 - w2) / 2    y2 = m1 + m2 + m3
//   m3 = (e3 - e1) w2

#include <algorithm>
#include <array>
#include <vector>

#include "mgc/core/parallel.h"
#include "nn/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/winograd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

// Writes output rows [begin, end).
void convolve_rows(const Matrix& input, const WinogradWeights& weights, Output out, int64_t begin,
                   int64_t end) {
  const int64_t inputs = input.columns;
  const int64_t outputs = weights.odd.columns;
  const int64_t triples = (end - begin) / 3;
  const auto input_row = [&](int64_t row) {
    return input.data + (2 * begin + row) * input.row_stride;
  };
  multiply({input_row(1), end - begin, inputs, 2 * input.row_stride}, weights.odd,
           {out.row(begin), out.row_stride});

  // A last, incomplete triple takes zeros for the rows that the input lacks.
  const int64_t groups = divide_up(end - begin, 3);
  thread_local Buffer scratch;
  float* mixed = scratch.reserve(groups * (inputs + 4 * outputs));
  float* products = mixed + groups * inputs;
  struct Mix {
    int64_t first, second;
    float sign;
  };
  constexpr std::array<Mix, 4> mixes{{{0, 2, -1}, {1, 2, 1}, {2, 1, -1}, {3, 1, -1}}};
  for (size_t term = 0; term < mixes.size(); ++term) {
    const Mix mix = mixes[term];
    for (int64_t group = 0; group < groups; ++group) {
      const int64_t last_even = group < triples ? 3 : (end - begin) % 3;
      for (int64_t at = 0; at < inputs; at += lanes) {
        const int64_t count = inputs - at;
        const Vector first = mix.first > last_even
                                 ? splat(0)
                                 : load(input_row(6 * group + 2 * mix.first) + at, count);
        const Vector second = mix.second > last_even
                                  ? splat(0)
                                  : load(input_row(6 * group + 2 * mix.second) + at, count);
        store(hn::MulAdd(second, splat(mix.sign), first), mixed + group * inputs + at, count);
      }
    }
    multiply({mixed, groups, inputs, inputs}, weights.even[term],
             {products + static_cast<int64_t>(term) * groups * outputs, outputs});
  }

  const int64_t term_size = groups * outputs;
  for (int64_t group = 0; group < groups; ++group) {
    const int64_t rows = std::min<int64_t>(3, end - begin - 3 * group);
    for (int64_t at = 0; at < outputs; at += lanes) {
      const int64_t count = outputs - at;
      const float* m = products + group * outputs + at;
      const Vector m1 = load(m + term_size, count);
      const Vector m2 = load(m + 2 * term_size, count);
      const Vector both = hn::Add(m1, m2);
      const std::array<Vector, 3> even{hn::Add(both, load(m, count)), hn::Sub(m1, m2),
                                       hn::Add(both, load(m + 3 * term_size, count))};
      for (int64_t row = 0; row < rows; ++row) {
        float* to = out.row(begin + 3 * group + row) + at;
        store(hn::Add(load(to, count), even[row]), to, count);
      }
    }
  }
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(convolve_rows);

WinogradWeights winograd_transform(const Matrix& weight, Arithmetic lowest) {
  const int64_t inputs = weight.columns / 3;
  std::vector<float> mixed(static_cast<size_t>(weight.rows * inputs));
  const auto pack_mix = [&](float first, float middle, float last, PackedMatrix& packed) {
    for (int64_t row = 0; row < weight.rows; ++row) {
      const float* taps = weight.data + row * weight.row_stride;
      for (int64_t at = 0; at < inputs; ++at) {
        mixed[row * inputs + at] =
            first * taps[at] + middle * taps[inputs + at] + last * taps[2 * inputs + at];
      }
    }
    pack(Matrix{mixed.data(), weight.rows, inputs, inputs}.transposed(), packed, lowest);
  };
  WinogradWeights weights;
  pack_mix(1, 0, 0, weights.even[0]);
  pack_mix(0.5F, 0, 0.5F, weights.even[1]);
  pack_mix(0.5F, 0, -0.5F, weights.even[2]);
  pack_mix(0, 0, 1, weights.even[3]);
  pack_mix(0, 1, 0, weights.odd);
  return weights;
}

void winograd_convolve(const Matrix& input, const WinogradWeights& weights, Output out,
                       const Epilogue& epilogue) {
  // Pieces of equal size, each a whole number of the micro-kernel's six-row tiles.
  const int64_t rows = (input.rows - 1) / 2;
  const int64_t piece = divide_up(divide_up(rows, divide_up(rows, 288)), 18) * 18;
  parallel_pieces(rows, piece, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(convolve_rows)(input, weights, out, begin, end);
    finish(out, {begin, end, 0, weights.odd.columns}, epilogue);
  });
}

}  // namespace mgc::nn::cpu
#endif
