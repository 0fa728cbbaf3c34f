#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mgc {

/// libsamplerate's best sinc filter for one pair of rates, as a polyphase table.
///
/// libsamplerate interpolates every coefficient anew for every sample. Between two fixed rates the
/// coefficients repeat, so its response to a few impulses gives all of them. Applying those gives
/// the same samples, to float rounding, dozens of times sooner.
class FilterTable {
 public:
  /// The table for these rates, made once; null where it would be too large to pay.
  static const FilterTable* find(int from_rate, int to_rate);

  FilterTable(int64_t inputs, int64_t outputs);

  /// Output `n` reads `taps()` inputs from `first_input(n)` on, which is negative at first.
  [[nodiscard]] int64_t taps() const { return taps_; }
  [[nodiscard]] int64_t first_input(int64_t output) const {
    return output * inputs_ / outputs_ - reach_;
  }

  /// Computes outputs from `first_output` on. `input` points at `first_input(first_output)`.
  void apply(const float* input, int64_t first_output, std::span<float> output) const;

 private:
  // One period: this many inputs give this many outputs.
  int64_t inputs_;
  int64_t outputs_;
  int64_t reach_;
  int64_t taps_;
  std::vector<float> coefficients_;  // outputs × taps
};

}  // namespace mgc
