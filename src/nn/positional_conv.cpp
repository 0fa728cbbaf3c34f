// With 128 taps, overlap-save by FFT takes a thirtieth of the multiplications.

#include <bit>
#include <ranges>

#include "mgc/core/parallel.h"
#include "mgc/nn/layers.h"
#include "nn/backend.h"

namespace mgc::nn {

PositionalConv::PositionalConv(const at::Tensor& weight, at::Tensor bias)
    : taps_(weight.size(2)),
      bias_(std::move(bias)),
      fft_size_(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * taps_)))) {
  const std::vector<at::Tensor> groups = weight.split(weight.size(1));
  spectra_ = weight.new_empty(
      {std::ssize(groups), fft_size_ / 2 + 1, weight.size(1), weight.size(1)}, at::kComplexFloat);
  // What PyTorch calls a convolution is a correlation, hence the flip.
  for (int64_t index = 0; const at::Tensor& group : groups)
    spectra_[index++].copy_(at::fft_rfft(group.flip(2).permute({2, 1, 0}), fft_size_, 0));
}

at::Tensor PositionalConv::convolve(const at::Tensor& padded, const at::Tensor& spectra) const {
  // [groups, frequencies, blocks, channels]
  const at::Tensor blocks = at::fft_rfft(padded.unfold(1, fft_size_, hop()))
                                .unflatten(0, {spectra.size(0), -1})
                                .permute({0, 3, 2, 1})
                                .contiguous();
  const at::Tensor mixed = at::fft_irfft(blocks.matmul(spectra), fft_size_, 1);
  return mixed.slice(1, taps_ - 1).permute({0, 3, 2, 1});
}

at::Tensor PositionalConv::operator()(const at::Tensor& x) const {
  const int64_t time = x.size(0);
  const int64_t padding = taps_ / 2;
  const int64_t padded_time = divide_up(time, hop()) * hop() + taps_ - 1;
  if (!uses_cpu_kernels(x.device())) {
    const at::Tensor input = x.to(at::kFloat);
    const at::Tensor y =
        convolve(at::constant_pad_nd(input.t(), {padding, padded_time - padding - time}), spectra_)
            .permute({2, 3, 0, 1})
            .contiguous();
    return at::gelu(y.view({-1, x.size(1)}).narrow(0, 0, time) + bias_) + input;
  }
  const int64_t channels = spectra_.size(2);
  at::Tensor y = new_matrix(time, x.size(1));
  parallel_for(spectra_.size(0), [&](int64_t group) {
    const int64_t first = group * channels;
    const at::Tensor padded = new_matrix(channels, padded_time).zero_();
    cpu::transpose(as_matrix(x.narrow(1, first, channels)), as_output(padded.slice(1, padding)));
    const at::Tensor by_channel = convolve(padded, spectra_.narrow(0, group, 1))[0].flatten(1);
    const cpu::Output out = as_output(y.narrow(1, first, channels));
    cpu::transpose(as_matrix(by_channel.contiguous().narrow(1, 0, time)), out);
    cpu::finish(out, {0, time, 0, channels},
                {.bias = data_or_null(bias_) + first,
                 .activation = Activation::gelu,
                 .residual = data_or_null(x) + first});
  });
  return y;
}

// Zeros keep the sequences so far apart that no block of the FFT sees two of them.
at::Tensor PositionalConv::operator()(const at::Tensor& x, at::IntArrayRef lengths) const {
  if (lengths.size() == 1) return (*this)(x);
  const at::Tensor zeros = x.new_zeros({2 * hop(), x.size(1)});
  std::vector<at::Tensor> parts;
  std::vector<int64_t> sizes;
  for (const at::Tensor& sequence : x.split_with_sizes(lengths)) {
    const int64_t gap = (divide_up(sequence.size(0), hop()) + 1) * hop() - sequence.size(0);
    parts.insert(parts.end(), {sequence, zeros.narrow(0, 0, gap)});
    sizes.insert(sizes.end(), {sequence.size(0), gap});
  }
  parts = (*this)(at::cat(parts)).split_with_sizes(sizes);
  return at::cat(parts | std::views::stride(2) | std::ranges::to<std::vector>());
}

}  // namespace mgc::nn
