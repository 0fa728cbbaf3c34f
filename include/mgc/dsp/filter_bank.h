#pragma once

#include <ATen/core/Tensor.h>

#include "mgc/audio/windows.h"

namespace mgc::dsp {

/// Kaldi's frames: 25 ms, every 10 ms.
constexpr Framing kaldi_framing(int rate) {
  return {rate / 40, rate / 100};
}

/// Kaldi's log mel filter bank with a Hann window and no dither, as AST was trained on.
class KaldiFilterBank {
 public:
  KaldiFilterBank(int rate, int64_t bins);

  /// [samples] to [frames, bins], on the CPU.
  at::Tensor operator()(const at::Tensor& samples) const;

 private:
  Framing framing_;
  int64_t fft_size_;
  at::Tensor window_;
  at::Tensor filters_;  // [fft_size / 2 + 1, bins]
};

}  // namespace mgc::dsp
