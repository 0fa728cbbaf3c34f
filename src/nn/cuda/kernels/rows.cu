// All that happens to a row between two matrix multiplications, in one pass: a warp takes a row.
//
// It is compiled for the types IN and OUT, a WIDTH that 4 divides, and the steps that are on. With
// TAPS, a row of the input is that many samples, which are filtered first.

#include "common.cuh"

constexpr int parts = (WIDTH + 127) / 128;

float gelu(float x) {
  if (!ROUGH) return 0.5F * x * (1 + erff(x * 0.70710678F));
  float tanh;
  asm("tanh.approx.f32 %0, %1;" : "=f"(tanh) : "f"(x * (0.79788456F + 0.03567741F * x * x)));
  return 0.5F * x * (1 + tanh);
}

float round_to_half(float x) {
  return fabsf(x) <= 65504 ? unpack<Half>(pack<Half>(x, 0)) : x;
}

/// Calls `body(part, column)` for this lane's columns.
template <typename Body>
void for_columns(Body body) {
#pragma unroll
  for (int part = 0; part < parts; ++part) {
    const int column = part * 128 + lane() * 4;
    if (WIDTH % 128 == 0 || column < WIDTH) body(part, column);
  }
}

template <typename Function>
float mean_of(Function function) {
  Four sum = 0;
  for_columns([&](int part, int) { sum = sum + function(part); });
  return column_sum(row_sum(sum.at[0] + sum.at[1] + sum.at[2] + sum.at[3])) * (1.0F / WIDTH);
}

extern "C" __global__ __launch_bounds__(rows_threads) void finish_rows(const RowsArguments a) {
  Four filters[TAPS + 1][parts];
#pragma unroll
  for (int tap = 0; tap < TAPS; ++tap) {
    for_columns(
        [&](int part, int column) { filters[tap][part] = load(a.filters + tap * WIDTH + column); });
  }
  constexpr int warps = rows_threads / 32;
  for (long row = blockIdx.x * warps + warp(); row < a.rows; row += gridDim.x * warps) {
    const IN* from = static_cast<const IN*>(a.x) + row * a.stride;
    Four x[parts];
    for_columns([&](int part, int column) {
      x[part] = TAPS > 0 ? Four(0) : load(from + column);
      if (BIAS) x[part] = x[part] + load(a.bias + column);
#pragma unroll
      for (int tap = 0; tap < TAPS; ++tap)
        x[part] = x[part] + filters[tap][part] * reinterpret_cast<const float*>(from)[tap];
    });
    if (NORM) {
      const float mean = mean_of([&](int part) { return x[part]; });
      for_columns([&](int part, int) { x[part] = x[part] - mean; });
      const float factor = rsqrtf(mean_of([&](int part) { return x[part] * x[part]; }) + a.epsilon);
      for_columns([&](int part, int column) {
        x[part] = x[part] * factor * load(a.scale + column) + load(a.shift + column);
      });
    }
    for_columns([&](int part, int column) {
      if (GELU) x[part] = each([&](int i) { return gelu(x[part].at[i]); });
      if (SILU) x[part] = each([&](int i) { return x[part].at[i] / (1 + expf(-x[part].at[i])); });
      if (RESIDUAL) x[part] = x[part] + load(a.residual + row * WIDTH + column);
      if (ROUND) x[part] = each([&](int i) { return round_to_half(x[part].at[i]); });
    });
    // After all loads, which the compiler may not move past a store.
    for_columns([&](int part, int column) {
      store(static_cast<OUT*>(a.y) + row * WIDTH + column, x[part]);
    });
  }
}
