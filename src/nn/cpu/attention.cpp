// Attention for a few queries at a time, so that neither the scores nor WavLM's bias ever exist
// as a time × time matrix.

#include <algorithm>
#include <cmath>
#include <limits>

#include "mgc/core/parallel.h"
#include "nn/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nn/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "nn/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

// Replaces each score s by exp(scale × s + gate × bias - maximum), and returns their sum.
// `scores` is padded to whole vectors.
float exponentiate(float* scores, int64_t keys, float scale, const float* bias, float gate) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  std::fill(scores + keys, scores + divide_up(keys, lanes) * lanes, lowest);
  Vector largest = splat(lowest);
  for (int64_t at = 0; at < keys; at += lanes) {
    Vector score = hn::Mul(load(scores + at), splat(scale));
    if (bias != nullptr) score = hn::MulAdd(load(bias + at, keys - at), splat(gate), score);
    store(score, scores + at);
    largest = hn::Max(largest, score);
  }
  largest = hn::MaxOfLanes(Floats(), largest);
  Vector sum = splat(0);
  for (int64_t at = 0; at < keys; at += lanes) {
    const Vector weight = exp_of_negative(hn::Sub(load(scores + at), largest));
    store(weight, scores + at);
    sum = hn::Add(sum, weight);
  }
  return sum_lanes(sum);
}

void attend_head(const Matrix& qkv, int64_t heads, int64_t head, const AttentionBias& bias,
                 Arithmetic lowest, Output out) {
  constexpr int64_t queries_at_once = 48;
  const int64_t time = qkv.rows;
  const int64_t size = qkv.columns / 3 / heads;
  const auto part = [&](int64_t index) {
    return Matrix{qkv.data + (index * heads + head) * size, time, size, qkv.row_stride};
  };
  thread_local PackedMatrix keys;
  thread_local PackedMatrix values;
  thread_local Buffer scratch;
  pack(part(1).transposed(), keys, lowest);
  pack(part(2), values, lowest);
  const int64_t padded_time = divide_up(time, lanes) * lanes;
  const Output scores{scratch.reserve(queries_at_once * padded_time), padded_time};
  const float scale = 1 / std::sqrt(static_cast<float>(size));

  for (int64_t begin = 0; begin < time; begin += queries_at_once) {
    const int64_t count = std::min(queries_at_once, time - begin);
    multiply(part(0).row_range(begin, begin + count), keys, scores);
    std::array<float, queries_at_once> sums{};
    for (int64_t row = 0; row < count; ++row) {
      const int64_t query = begin + row;
      const bool biased = bias.by_distance != nullptr;
      sums[row] = exponentiate(
          scores.row(row), time, scale,
          biased ? bias.by_distance + head * (2 * time - 1) + (time - 1 - query) : nullptr,
          biased ? bias.gate[query * heads + head] : 0);
    }
    const Output mixed{out.row(begin) + head * size, out.row_stride};
    multiply({scores.data, count, time, padded_time}, values, mixed);
    for (int64_t row = 0; row < count; ++row) {
      const float inverse = 1 / sums[row];
      for (int64_t at = 0; at < size; ++at) mixed.row(row)[at] *= inverse;
    }
  }
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc::nn::cpu {

HWY_EXPORT(attend_head);

void attention(const Matrix& qkv, int64_t heads, const AttentionBias& bias, Arithmetic lowest,
               Output out) {
  parallel_for(heads, [&](int64_t head) {
    HWY_DYNAMIC_DISPATCH(attend_head)(qkv, heads, head, bias, lowest, out);
  });
}

}  // namespace mgc::nn::cpu
#endif
