// Vector helpers. Highway includes this once for each instruction set, hence the toggled guard.
#if defined(MGC_NN_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MGC_NN_CPU_SIMD_INL_H
#undef MGC_NN_CPU_SIMD_INL_H
#else
#define MGC_NN_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace mgc::nn::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int64_t lanes = hn::MaxLanes(Floats());

// A matrix multiplication's tile of sums stays in registers: 24 of AVX-512's 32, or 12 of
// AVX2's 16.
constexpr int64_t tile_rows = 6;
constexpr int panel_vectors = lanes >= 16 ? 4 : 2;
constexpr int64_t panel_width = panel_vectors * lanes;

HWY_INLINE Vector splat(float value) {
  return hn::Set(Floats(), value);
}

HWY_INLINE float sum_lanes(Vector vector) {
  return hn::GetLane(hn::SumOfLanes(Floats(), vector));
}

/// Loads up to `count` floats; lanes past them hold `filler`.
HWY_INLINE Vector load(const float* from, int64_t count = lanes, float filler = 0) {
  if (HWY_LIKELY(count >= lanes)) return hn::LoadU(Floats(), from);
  std::array<float, lanes> padded{};
  for (int64_t lane = 0; lane < lanes; ++lane) padded[lane] = lane < count ? from[lane] : filler;
  return hn::LoadU(Floats(), padded.data());
}

/// Stores up to `count` floats.
HWY_INLINE void store(Vector vector, float* to, int64_t count = lanes) {
  if (HWY_LIKELY(count >= lanes)) return hn::StoreU(vector, Floats(), to);
  std::array<float, lanes> padded{};
  hn::StoreU(vector, Floats(), padded.data());
  for (int64_t lane = 0; lane < count; ++lane) to[lane] = padded[lane];
}

/// The integers nearest to x × factor.
HWY_INLINE auto round_to_integers(Vector x, Vector factor) {
  return hn::NearestInt(hn::Mul(x, factor));
}

/// e^x for x ≤ 0, to 2e-7. It stops at e^-64, which keeps slow denormals out of later matrix
/// multiplications. Highway's general Exp costs twice as much, for a range that is never needed
/// here.
HWY_INLINE Vector exp_of_negative(Vector x) {
  x = hn::IfThenElse(hn::Lt(x, splat(-64)), splat(-64), x);  // unlike Max, this keeps a NaN
  // Adding 1.5 × 2^23 rounds to an integer and leaves it in the low bits, biased as an exponent.
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, splat(1.44269504F), rounder);
  const Vector rest = hn::NegMulAdd(hn::Sub(shifted, rounder), splat(0.693147181F), x);
  Vector series = splat(1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, splat(term));
  }
  const hn::RebindToUnsigned<Floats> bits;
  return hn::Mul(series, hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(bits, shifted))));
}

/// x Φ(x) = max(x, 0) - |x| erfc(|x| / √2) / 2, with erfc from Abramowitz and Stegun 7.1.26.
HWY_INLINE Vector gelu(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector t = hn::Div(splat(1), hn::MulAdd(size, splat(0.3275911F * 0.70710678F), splat(1)));
  Vector series = splat(1.061405429F / 2);
  for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = hn::MulAdd(series, t, splat(term / 2));
  }
  const Vector tail =
      hn::Mul(hn::Mul(series, t), exp_of_negative(hn::Mul(hn::Mul(x, x), splat(-0.5F))));
  return hn::NegMulAdd(size, tail, hn::Max(x, splat(0)));
}

/// The same in half the operations, with Φ(-|x|) as a minimax polynomial up to |x| = 4.
HWY_INLINE Vector rough_gelu(Vector x) {
  const Vector size = hn::IfThenElse(hn::Gt(hn::Abs(x), splat(4)), splat(4), hn::Abs(x));
  Vector tail = splat(6.38700077e-05F);
  for (const float term : {-1.08263359e-03F, 6.89033662e-03F, -1.77275226e-02F, -4.71694591e-04F,
                           7.49341620e-02F, -6.43024215e-03F, -3.97450357e-01F, 4.99946094e-01F}) {
    tail = hn::MulAdd(tail, size, splat(term));
  }
  return hn::NegMulAdd(size, tail, hn::Max(x, splat(0)));
}

HWY_INLINE Vector silu(Vector x) {
  const Vector small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, small), x),
                 hn::Add(small, splat(1)));
}

}  // namespace mgc::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
