#include "audio/filter_table.h"

#include <samplerate.h>

#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include "mgc/core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/filter_table.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/dot/dot-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mgc::HWY_NAMESPACE {

float filter_sample(const float* input, const float* coefficients, size_t taps) {
  namespace hn = hwy::HWY_NAMESPACE;
  return hn::Dot::Compute<0>(hn::ScalableTag<float>(), input, coefficients, taps);
}

}  // namespace mgc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mgc {

HWY_EXPORT(filter_sample);

const FilterTable* FilterTable::find(int from_rate, int to_rate) {
  const int common = std::gcd(from_rate, to_rate);
  const std::pair period{from_rate / common, to_rate / common};
  if (std::max(period.first, period.second) > 1000) return nullptr;
  static std::mutex mutex;
  static std::map<std::pair<int, int>, FilterTable> tables;
  const std::lock_guard lock(mutex);
  return &tables.try_emplace(period, period.first, period.second).first->second;
}

// The filter spans 143 samples of the lower rate on each side (340,239 coefficients at 2,381 to
// the sample, in libsamplerate's high_qual_coeffs.h).
FilterTable::FilterTable(int64_t inputs, int64_t outputs)
    : inputs_(inputs),
      outputs_(outputs),
      reach_(divide_up(144 * std::max(inputs, outputs), outputs)),
      taps_(divide_up(2 * reach_ + 1, 16) * 16),
      coefficients_(static_cast<size_t>(outputs * taps_)) {
  // One impulse at each position within the period, far enough apart that no output sees two.
  int64_t spacing = taps_;
  while (std::gcd(spacing, inputs) != 1) ++spacing;
  std::vector<float> impulses(static_cast<size_t>((inputs + 2) * spacing));
  for (int64_t index = 1; index <= inputs; ++index) impulses[index * spacing] = 1;
  std::vector<float> response(static_cast<size_t>(std::ssize(impulses) * outputs / inputs));

  SRC_DATA data{};
  data.data_in = impulses.data();
  data.input_frames = std::ssize(impulses);
  data.data_out = response.data();
  data.output_frames = std::ssize(response);
  data.src_ratio = static_cast<double>(outputs) / static_cast<double>(inputs);
  if (const int error = src_simple(&data, SRC_SINC_BEST_QUALITY, 1)) {
    throw std::runtime_error(std::string("libsamplerate: ") + src_strerror(error));
  }
  for (int64_t output = 0; output < data.output_frames_gen; ++output) {
    const int64_t first = first_input(output);
    const int64_t index = std::max<int64_t>(1, divide_up(first, spacing));
    const int64_t tap = index * spacing - first;
    if (index <= inputs && tap < taps_)
      coefficients_[output % outputs * taps_ + tap] = response[output];
  }
}

void FilterTable::apply(const float* input, int64_t first_output, std::span<float> output) const {
  // Stepping keeps two divisions out of the loop.
  const int64_t whole_step = inputs_ / outputs_;
  const int64_t part_step = inputs_ % outputs_;
  int64_t phase = first_output % outputs_;
  int64_t part = first_output * inputs_ % outputs_;
  for (float& sample : output) {
    sample = HWY_DYNAMIC_DISPATCH(filter_sample)(input, &coefficients_[phase * taps_],
                                                 static_cast<size_t>(taps_));
    if (++phase == outputs_) phase = 0;
    input += whole_step;
    part += part_step;
    if (part >= outputs_) {
      part -= outputs_;
      ++input;
    }
  }
}

}  // namespace mgc
#endif
