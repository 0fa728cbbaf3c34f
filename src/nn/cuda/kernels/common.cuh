#pragma once

// Number types and the instructions of compute capability 8. They are PTX, because CUDA's headers
// are not there at run time.

#include "arguments.h"

using namespace mgc::nn::cuda;

struct Half {
  unsigned short bits;
};

struct BFloat16 {
  unsigned short bits;
};

template <typename T>
constexpr bool is_half = false;
template <>
constexpr bool is_half<Half> = true;

/// Below every score.
constexpr float lowest = -1e30F;

/// Two numbers of a 16-bit type in one register.
template <typename T>
unsigned pack(float first, float second) {
  unsigned pair;
  if constexpr (is_half<T>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  }
  return pair;
}

/// The first of such a pair.
template <typename T>
float unpack(unsigned pair) {
  if constexpr (!is_half<T>) return __uint_as_float(pair << 16);
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(pair)));
  return value;
}

template <typename T>
T narrow(float value) {
  if constexpr (sizeof(T) == 4) {
    return value;
  } else {
    return {static_cast<unsigned short>(pack<T>(value, 0))};
  }
}

/// Four neighbouring columns.
struct alignas(16) Four {
  float at[4];

  Four() = default;
  Four(float all) : at{all, all, all, all} {}
  Four(float a, float b, float c, float d) : at{a, b, c, d} {}
};

/// `function(0)` to `function(3)`.
template <typename Function>
Four each(Function function) {
  return {function(0), function(1), function(2), function(3)};
}

inline Four operator+(Four a, Four b) {
  return each([&](int i) { return a.at[i] + b.at[i]; });
}

inline Four operator-(Four a, Four b) {
  return each([&](int i) { return a.at[i] - b.at[i]; });
}

inline Four operator*(Four a, Four b) {
  return each([&](int i) { return a.at[i] * b.at[i]; });
}

template <typename T>
Four load(const T* from) {
  if constexpr (sizeof(T) == 4) {
    return *reinterpret_cast<const Four*>(from);
  } else {
    const uint2 pairs = *reinterpret_cast<const uint2*>(from);
    return {unpack<T>(pairs.x), unpack<T>(pairs.x >> 16), unpack<T>(pairs.y),
            unpack<T>(pairs.y >> 16)};
  }
}

template <typename T>
void store(T* to, Four x) {
  if constexpr (sizeof(T) == 4) {
    *reinterpret_cast<Four*>(to) = x;
  } else {
    *reinterpret_cast<uint2*>(to) = {pack<T>(x.at[0], x.at[1]), pack<T>(x.at[2], x.at[3])};
  }
}

// In a matrix instruction, a warp is eight rows of four lanes.

inline int lane() {
  return threadIdx.x % 32;
}

inline int warp() {
  return threadIdx.x / 32;
}

inline float exchange(float value, int distance) {
  return __shfl_xor_sync(~0U, value, distance);
}

/// Over the four lanes of a row.
inline float row_sum(float value) {
  value += exchange(value, 1);
  return value + exchange(value, 2);
}

inline float row_max(float value) {
  value = fmaxf(value, exchange(value, 1));
  return fmaxf(value, exchange(value, 2));
}

/// Over the eight lanes of a column.
inline float column_sum(float value) {
  for (int distance = 4; distance < 32; distance *= 2) value += exchange(value, distance);
  return value;
}

inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts to copy 16 bytes to shared memory, or zeros if they are not `present`.
inline void copy_async(void* to, const void* from, bool present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(present ? 16 : 0)
               : "memory");
}

/// Ends a group of such copies.
inline void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits until the whole block has all but its last `pending` groups.
template <int pending>
void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
  __syncthreads();
}

/// A warp's share of 16 × 16 numbers: the left factor of `multiply`, or two right ones.
struct Fragment {
  unsigned part[4];
};

/// From shared memory. A left factor is stored by rows and a right one by columns, unless it is
/// `transposed`.
template <bool is_left, bool transposed, typename T>
Fragment load_fragment(const T* corner, int stride) {
  const int low = lane() & 8;
  const int high = lane() / 16 * 8;
  constexpr bool down_first = is_left != transposed;
  const unsigned address = shared_address(
      corner + (lane() % 8 + (down_first ? low : high)) * stride + (down_first ? high : low));
  Fragment x;
  if constexpr (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.part[0]), "=r"(x.part[1]), "=r"(x.part[2]), "=r"(x.part[3])
                 : "r"(address));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.part[0]), "=r"(x.part[1]), "=r"(x.part[2]), "=r"(x.part[3])
                 : "r"(address));
  }
  return x;
}

/// Adds a product of 16 × 16 numbers. `upper` is the row lane / 4 and `lower` that 8 below. Each
/// has the two columns from 2 × (lane % 4), and the two 8 further on.
template <typename T>
void multiply(const Fragment& left, const Fragment& right, Four& upper, Four& lower) {
#pragma unroll
  for (int at = 0; at < 4; at += 2) {
#define MGC_MMA(type)                                                                          \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                                   \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                   \
      : "+f"(upper.at[at]), "+f"(upper.at[at + 1]), "+f"(lower.at[at]), "+f"(lower.at[at + 1]) \
      : "r"(left.part[0]), "r"(left.part[1]), "r"(left.part[2]), "r"(left.part[3]),            \
        "r"(right.part[at]), "r"(right.part[at + 1]))
    if constexpr (is_half<T>) {
      MGC_MMA("f16");
    } else {
      MGC_MMA("bf16");
    }
  }
}

/// The column of `multiply`'s result that a lane holds at `index`.
inline int fragment_column(int index) {
  return lane() % 4 * 2 + index % 2 + index / 2 * 8;
}
