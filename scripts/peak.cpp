// Prints one core's float32 operations a second, for scripts/benchmark.py. Built with
// -march=native.

#include <array>
#include <chrono>
#include <cstdio>

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Floats = float __attribute__((vector_size(lanes * sizeof(float))));

int main(int count, char** /*arguments*/) {
  constexpr int steps = 200'000'000;
  // Enough independent sums to fill every pipeline.
  std::array<Floats, 12> sums{};
  for (Floats& sum : sums) sum += static_cast<float>(&sum - sums.data());
  const Floats half = Floats{} + 0.5F * static_cast<float>(count);  // unknown to the compiler
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Floats& sum : sums) sum = sum * half + half;
  }
  Floats total{};
  for (const Floats& sum : sums) total += sum;
  const volatile float used = total[0] + total[lanes - 1];
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%g\n", 2.0 * lanes * sums.size() * steps / seconds.count());
  return used > 0 ? 0 : 1;
}
