// With 128 taps, overlap-save by FFT takes a thirtieth of the multiplications.

#include <bit>

#include "mgc/core/parallel.h"
#include "mgc/nn/layers.h"
#include "nn/backend.h"

namespace mgc::nn {

PositionalConv::PositionalConv(const at::Tensor& weight, at::Tensor bias)
    : taps_(weight.size(2)),
      groups_(weight.size(0) / weight.size(1)),
      bias_(std::move(bias)),
      fft_size_(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * taps_)))) {
  if (!uses_cpu_kernels(weight.device())) {
    weight_ = weight;
    return;
  }
  // What PyTorch calls a convolution is a correlation, hence the flip.
  for (const at::Tensor& group : weight.chunk(groups_))
    spectra_.push_back(at::fft_rfft(group.flip(2).permute({2, 1, 0}), fft_size_, 0).contiguous());
}

at::Tensor PositionalConv::operator()(const at::Tensor& x) const {
  const int64_t time = x.size(0);
  const int64_t padding = taps_ / 2;
  if (spectra_.empty()) {
    const at::Tensor y = at::conv1d(x.t().unsqueeze(0), weight_, bias_, at::IntArrayRef(1),
                                    at::IntArrayRef(padding), at::IntArrayRef(1), groups_);
    return x + at::gelu(y[0].slice(1, 0, time).t());  // an even kernel gives one frame too many
  }
  const int64_t channels = x.size(1) / groups_;
  const int64_t hop = fft_size_ - taps_ + 1;
  const int64_t padded_time = divide_up(time, hop) * hop + taps_ - 1;
  at::Tensor y = new_matrix(time, x.size(1));
  parallel_for(groups_, [&](int64_t group) {
    const int64_t first = group * channels;
    const at::Tensor padded = new_matrix(channels, padded_time).zero_();
    cpu::transpose(as_matrix(x.narrow(1, first, channels)), as_output(padded.slice(1, padding)));
    // [frequencies, blocks, channels]
    const at::Tensor blocks =
        at::fft_rfft(padded.unfold(1, fft_size_, hop)).permute({2, 1, 0}).contiguous();
    const at::Tensor mixed = at::fft_irfft(blocks.bmm(spectra_[group]), fft_size_, 0);
    const at::Tensor by_channel = mixed.slice(0, taps_ - 1).permute({2, 1, 0}).flatten(1);
    const cpu::Output out = as_output(y.narrow(1, first, channels));
    cpu::transpose(as_matrix(by_channel.contiguous().narrow(1, 0, time)), out);
    cpu::finish(out, {0, time, 0, channels},
                {.bias = data_or_null(bias_) + first,
                 .activation = Activation::gelu,
                 .residual = data_or_null(x) + first});
  });
  return y;
}

}  // namespace mgc::nn
