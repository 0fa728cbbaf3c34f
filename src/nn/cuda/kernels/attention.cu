// FlashAttention-2 (Dao, 2023) with WavLM's gated bias added to the scores in registers. A
// library's attention takes that bias as a time × time matrix, which is several times the rest of
// its input.
//
// It is compiled for a 16-bit TYPE, with or without BIAS. A block takes 128 queries of one head of
// one sequence, and a lane four of them, 8 apart.

#include "common.cuh"

constexpr int size = attention_head_size;
constexpr int keys_at_once = 64;
constexpr int stride = size + 8;  // which spreads a fragment's rows over the banks
constexpr int distances = attention_queries + keys_at_once;
constexpr float root_of_size = 8;

struct alignas(16) Stage {
  TYPE keys[keys_at_once][stride];
  TYPE values[keys_at_once][stride];
  /// From the block's last query to the stage's first key, and up.
  float bias[distances];
};

float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

Fragment as_left_factor(Four upper, Four lower) {
  return {pack<TYPE>(upper.at[0], upper.at[1]), pack<TYPE>(lower.at[0], lower.at[1]),
          pack<TYPE>(upper.at[2], upper.at[3]), pack<TYPE>(lower.at[2], lower.at[3])};
}

extern "C" __global__ __launch_bounds__(attention_threads, 2) void attend(
    const __grid_constant__ AttentionArguments a) {
  __shared__ Stage stages[2];
  const int heads = gridDim.y;
  const int head = blockIdx.y;
  const long width = heads * size;
  const long first_row = a.first_rows[blockIdx.z];
  const int time = a.first_rows[blockIdx.z + 1] - first_row;
  const int first_query = blockIdx.x * attention_queries;
  if (first_query >= time) return;
  const int own_query = warp() * 32 + lane() / 4;
  const auto row_of = [&](int frame) { return first_row + min(frame, time - 1); };
  const auto query_of = [&](int frame) {
    return static_cast<const TYPE*>(a.qkv) + row_of(frame) * 3 * width + head * size;
  };

  const auto fetch = [&](int first_key, Stage& stage) {
#pragma unroll
    for (int pass = 0; pass < keys_at_once * 8 / attention_threads; ++pass) {
      const int key = pass * attention_threads / 8 + threadIdx.x / 8;
      const int column = threadIdx.x % 8 * 8;
      const TYPE* query = query_of(first_key + key) + column;
      copy_async(&stage.keys[key][column], query + width, true);
      copy_async(&stage.values[key][column], query + 2 * width, true);
    }
    for (int at = threadIdx.x; BIAS && at < distances; at += attention_threads) {
      const int distance = first_key - (first_query + attention_queries - 1) + at;
      const float* from = a.by_distance + head * (2 * a.longest - 1) +
                          max(0, min(distance + a.longest - 1, 2 * a.longest - 2));
      asm volatile(
          "cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(stage.bias + at)),
          "l"(from)
          : "memory");
    }
    commit_copies();
  };
  fetch(0, stages[0]);

  Fragment queries[2][size / 16];
  Four sums[4][size / 16];
  float gate[4], highest[4], total[4];
#pragma unroll
  for (int row = 0; row < 4; ++row) {
    const int frame = first_query + own_query + 8 * row;
    gate[row] = BIAS ? a.gate[row_of(frame) * heads + head] * root_of_size : 0;
    highest[row] = lowest;
    total[row] = 0;
#pragma unroll
    for (int part = 0; part < size / 16; ++part) {
      const auto* pairs = reinterpret_cast<const unsigned*>(query_of(frame) + 16 * part);
      queries[row / 2][part].part[row % 2] = pairs[lane() % 4];
      queries[row / 2][part].part[row % 2 + 2] = pairs[lane() % 4 + 4];
      sums[row][part] = 0;
    }
  }

  constexpr int strips = keys_at_once / 16;
  for (int first_key = 0, turn = 0; first_key < time; first_key += keys_at_once, turn ^= 1) {
    await_copies<0>();
    if (first_key + keys_at_once < time) fetch(first_key + keys_at_once, stages[turn ^ 1]);
    const Stage& stage = stages[turn];
    const float* bias = stage.bias + attention_queries - 1 - own_query;
    Four scores[4][strips];
#pragma unroll
    for (int strip = 0; strip < strips; ++strip) {
#pragma unroll
      for (int row = 0; row < 4; ++row) {
        scores[row][strip] = each([&](int i) {
          return BIAS ? gate[row] * bias[16 * strip + fragment_column(i) - 8 * row] : 0.0F;
        });
      }
#pragma unroll
      for (int part = 0; part < size / 16; ++part) {
        const Fragment keys =
            load_fragment<false, false>(&stage.keys[16 * strip][16 * part], stride);
        multiply<TYPE>(queries[0][part], keys, scores[0][strip], scores[1][strip]);
        multiply<TYPE>(queries[1][part], keys, scores[2][strip], scores[3][strip]);
      }
    }
    if (first_key + keys_at_once > time) {
#pragma unroll
      for (int at = 0; at < 4 * strips * 4; ++at) {
        const int strip = at / 4 % strips;
        if (first_key + 16 * strip + fragment_column(at % 4) >= time)
          scores[at / 4 / strips][strip].at[at % 4] = lowest;
      }
    }
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      constexpr float unit = 1.44269504F / root_of_size;
      float top = highest[row];
#pragma unroll
      for (int at = 0; at < strips * 4; ++at) top = fmaxf(top, scores[row][at / 4].at[at % 4]);
      top = row_max(top);
      const float decay = power_of_two((highest[row] - top) * unit);
      highest[row] = top;
      total[row] *= decay;
#pragma unroll
      for (int at = 0; at < strips * 4; ++at) {
        float& score = scores[row][at / 4].at[at % 4];
        total[row] += score = power_of_two(fmaf(score, unit, -top * unit));
      }
#pragma unroll
      for (Four& sum : sums[row]) sum = sum * decay;
    }
#pragma unroll
    for (int strip = 0; strip < strips; ++strip) {
      const Fragment upper = as_left_factor(scores[0][strip], scores[1][strip]);
      const Fragment lower = as_left_factor(scores[2][strip], scores[3][strip]);
#pragma unroll
      for (int part = 0; part < size / 16; ++part) {
        const Fragment values =
            load_fragment<false, true>(&stage.values[16 * strip][16 * part], stride);
        multiply<TYPE>(upper, values, sums[0][part], sums[1][part]);
        multiply<TYPE>(lower, values, sums[2][part], sums[3][part]);
      }
    }
  }

#pragma unroll
  for (int row = 0; row < 4; ++row) {
    const float factor = 1 / row_sum(total[row]);
    const int frame = first_query + own_query + 8 * row;
    if (frame >= time) continue;
    TYPE* out = static_cast<TYPE*>(a.y) + row_of(frame) * width + head * size;
#pragma unroll
    for (int at = 0; at < size / 4; at += 2) {
      const Four y = sums[row][at / 4] * factor;
      *reinterpret_cast<unsigned*>(out + at / 4 * 16 + fragment_column(at % 4)) =
          pack<TYPE>(y.at[at % 4], y.at[at % 4 + 1]);
    }
  }
}
