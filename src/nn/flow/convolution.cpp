// Convolutions and pools.

#include <ATen/ATen.h>

#include <numbers>

#include "mgc/core/error.h"
#include "mgc/core/parallel.h"
#include "mgc/nn/flow.h"
#include "nn/backend.h"
#include "nn/flow/cpu_convolution.h"

namespace mgc::nn {
namespace {

// [filters, taps]: of order 4 and unit energy, with Glasberg and Moore's bandwidths.
at::Tensor gammatone_responses(int64_t filters, int64_t taps, double rate) {
  constexpr double knee = 228.8;  // a bandwidth is (hertz + knee) / 9.265
  const at::Tensor centres =
      at::linspace(std::log(100 + knee), std::log(rate / 2 + knee), filters + 1, at::kDouble)
          .narrow(0, 0, filters)
          .exp()
          .sub(knee)
          .unsqueeze(1);
  const at::Tensor radians = at::arange(taps, at::kDouble) * (2 * std::numbers::pi / rate);
  const at::Tensor responses = radians.pow(3) *
                               (radians * (centres + knee) * (-1.019 / 9.265)).exp() *
                               (radians * centres).cos();
  const at::Tensor scaled = responses / responses.norm(2, {1}, /*keepdim=*/true);
  return scaled.masked_fill(scaled.abs() < 1e-9, 0).to(at::kFloat);  // no slow denormals
}

}  // namespace

std::array<int64_t, 2> Flow::sizes_of(Extent extent) const {
  if (pass_->sample_rate > 0) return {1, extent.time};
  return {extent.time, extent.frequency};
}

std::array<int64_t, 2> Flow::pool_of(Extent extent) const {
  const auto [rows, columns] = sizes_of(extent);
  return {std::min(rows, values_.size(1)), std::min(columns, values_.size(2))};
}

std::array<int64_t, 2> Flow::padding_for(std::array<int64_t, 2> kernel,
                                         const Sliding& sliding) const {
  std::array<int64_t, 2> padding{};
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t size = values_.size(static_cast<int64_t>(axis) + 1);
    const int64_t stride = sizes_of(sliding.stride)[axis];
    const int64_t reach = (divide_up(size, stride) - 1) * stride + kernel[axis];
    if (sliding.same) padding[axis] = divide_up(std::max<int64_t>(0, reach - size), 2);
    if (size + 2 * padding[axis] < kernel[axis]) {
      throw InputError("a kernel of {} meets only {} {}", kernel[axis], size,
                       axis == 1 && pass_->sample_rate == 0 ? "bands" : "steps");
    }
  }
  return padding;
}

Flow Flow::conv(int64_t filters, Extent kernel, const Sliding& sliding) const {
  const auto [rows, columns] = sizes_of(kernel);
  const auto [kernels, bias] = affine({filters, channels(), rows, columns});
  const cpu::Patches patches{
      {rows, columns}, sizes_of(sliding.stride), padding_for({rows, columns}, sliding)};
  if (uses_cpu_kernels(values_.device()))
    return next(convolve_on_cpu(values_, channels_last(kernels), bias, patches, pass_->precision));
  return next(channels_last(
      at::conv2d(channels_second(values_), kernels, bias, patches.stride, patches.padding)));
}

// The filters are long and need no gradient, so they are applied by FFT, in overlapping blocks.
Flow Flow::gammatone(int64_t filters, int64_t taps, bool same) const {
  const int64_t padding = padding_for({1, taps}, {.same = same})[1];
  const int64_t length = values_.size(2) + 2 * padding - taps + 1;
  const int64_t block = 8 * taps;
  const int64_t step = block - taps + 1;
  const at::Tensor responses = at::fft_rfft(
      gammatone_responses(filters, taps, pass_->sample_rate).to(values_.device()), block);
  const at::Tensor padded = at::constant_pad_nd(values_.flatten(1), {padding, padding + step - 1});
  const at::Tensor spectra = at::fft_rfft(padded.unfold(1, block, step));
  at::Tensor filtered = values_.new_empty({values_.size(0), 1, length, filters});
  // On the CPU, one block of one item stays in cache.
  const int64_t items = values_.is_cpu() ? 1 : values_.size(0);
  libtorch_for(values_.size(0) / items, [&](int64_t item) {
    for (int64_t index = 0; index < spectra.size(1); ++index) {
      const at::Tensor to =
          filtered.narrow(0, item, items).slice(2, index * step, (index + 1) * step);
      const at::Tensor made =
          at::fft_irfft(spectra.narrow(0, item, items).narrow(1, index, 1) * responses);
      to.squeeze(1).copy_(made.narrow(2, taps - 1, to.size(2)).transpose(1, 2));
    }
  });
  return next(filtered);
}

Flow Flow::max_pool(Extent size, const Sliding& sliding) const {
  const auto kernel = sliding.same ? sizes_of(size) : pool_of(size);
  return next(channels_last(at::max_pool2d(
      channels_second(values_), kernel, sizes_of(sliding.stride), padding_for(kernel, sliding))));
}

Flow Flow::average_pool(Extent size) const {
  return next(channels_last(at::avg_pool2d(channels_second(values_), pool_of(size))));
}

Flow Flow::by_time() const {
  return next(values_.flatten(2));
}

Flow Flow::by_position() const {
  return next(values_.flatten(1, 2));
}

}  // namespace mgc::nn
