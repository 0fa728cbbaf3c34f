#include <ATen/ATen.h>

#include "mgc/core/parallel.h"
#include "mgc/nn/layers.h"
#include "nn/backend.h"

namespace mgc::nn {

Conv2d::Conv2d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride, Arithmetic lowest)
    : stride_(stride), bias_(bias) {
  if (!uses_cpu_kernels(weight.device())) {
    weight_ =
        weight.to(type_for(lowest, weight.device())).contiguous(at::MemoryFormat::ChannelsLast);
    return;
  }
  const at::Tensor filters = channels_last(weight);
  if (stride == 1) {
    winograd_ = std::make_shared<cpu::WinogradFilters>();
    cpu::winograd_transform(as_images(filters), lowest, *winograd_, parallel_for);
  } else {
    on_patches_ = Linear(filters.flatten(1), bias, lowest, /*taps=*/9);
  }
}

at::Tensor Conv2d::operator()(const at::Tensor& x, const at::Tensor& residual, bool relu) const {
  const auto complete = [&](const at::Tensor& y, const at::Tensor& added) {
    if (added.defined()) y.add_(added);
    return relu ? y.relu_() : y;
  };
  if (weight_.defined()) {
    const at::Tensor image = channels_second(x.to(weight_.dtype()).unsqueeze(0));
    const at::Tensor y = at::conv2d(image, weight_, bias_.to(weight_.dtype()), stride_, 1);
    return complete(y[0].permute({1, 2, 0}), residual);
  }
  const at::Tensor image = x.contiguous().unsqueeze(0);
  const int64_t rows = divide_up(x.size(0), stride_);
  const at::Tensor all = new_matrix(rows * divide_up(x.size(1), stride_), bias_.size(0));
  const at::Tensor y = all.unflatten(0, {rows, -1});
  if (winograd_) {
    cpu::winograd_convolve(as_images(image), 1, *winograd_, data_or_null(bias_),
                           as_images(y.unsqueeze(0)), parallel_for);
  }
  parallel_pieces(all.size(0), 384, [&](int64_t begin, int64_t end) {
    const at::Tensor out = all.slice(0, begin, end);
    if (!winograd_) {
      const at::Tensor patches = new_matrix(end - begin, 9 * x.size(2));
      cpu::gather_patches(as_images(image), {{3, 3}, {stride_, stride_}, {1, 1}}, begin, end,
                          as_output(patches).data);
      out.copy_(on_patches_(patches));
    }
    complete(out, residual.defined() ? residual.flatten(0, 1).slice(0, begin, end) : residual);
  });
  return y;
}

at::Tensor depthwise_convolve(const at::Tensor& x, const at::Tensor& weight,
                              const at::Tensor& bias) {
  // As an image with its channels last, which is how the rows lie.
  const at::Tensor image = channels_second(x.to(at::kFloat).view({1, 1, x.size(0), -1}));
  const at::Tensor y =
      at::conv2d(image, weight.unsqueeze(2), bias, at::IntArrayRef{1, 1},
                 at::IntArrayRef{0, weight.size(2) / 2}, at::IntArrayRef{1, 1}, x.size(1));
  return channels_last(y).view(x.sizes());
}

}  // namespace mgc::nn
