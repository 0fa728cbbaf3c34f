#include <ATen/ATen.h>

#include "mgc/core/parallel.h"
#include "mgc/nn/layers.h"
#include "nn/backend.h"
#include "nn/cpu/integer.h"

namespace mgc::nn {
namespace {

// Winograd's F(4, 3) (Lavin and Gray, 2016): four outputs from six products, in place of twelve.
constexpr int64_t outputs_in_tile = 4;
constexpr int64_t products = 6;

at::Tensor matrix_of(int64_t rows, at::ArrayRef<double> values) {
  return at::tensor(values).view({rows, -1}).to(at::kFloat);
}

const at::Tensor& input_transform() {
  static const at::Tensor matrix =
      matrix_of(products, {4, 0,  -5, 0, 1, 0, 0, -4, -4, 1,  1, 0, 0, 4, -4, -1, 1, 0,
                           0, -2, -1, 2, 1, 0, 0, 2,  -1, -2, 1, 0, 0, 4, 0,  -5, 0, 1});
  return matrix;
}

const at::Tensor& output_transform() {
  static const at::Tensor matrix =
      matrix_of(outputs_in_tile,
                {1, 1, 1, 1, 1, 0, 0, 1, -1, 2, -2, 0, 0, 1, 1, 4, 4, 0, 0, 1, -1, 8, -8, 1});
  return matrix;
}

}  // namespace

Conv2d::Conv2d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride, Arithmetic lowest)
    : stride_(stride), bias_(bias) {
  const int64_t inputs = weight.size(1);
  if (!uses_cpu_kernels(weight.device())) {
    weight_ =
        weight.to(type_for(lowest, weight.device())).contiguous(at::MemoryFormat::ChannelsLast);
  } else if (stride == 1 && !takes_bytes(cpu::available_arithmetic(lowest, inputs))) {
    const at::Tensor weight_transform =
        matrix_of(products, {6, 0, 0, -4, -4, -4, -4, 4, -4, 1, 2, 4, 1, -2, 4, 0, 0, 24}) / 24;
    for (const at::Tensor& row : weight_transform.unbind())
      across_.emplace_back((weight * row.view({3, 1})).sum(2), at::Tensor(), 1, lowest);
  } else {
    across_.emplace_back(weight.transpose(1, 2).flatten(1, 2), bias, stride, lowest);
  }
}

// Rows of the padded image lie end to end, so one convolution across them does many. The results
// that straddle two rows are dropped.
at::Tensor Conv2d::across_rows(const Conv1d& convolution, const at::Tensor& rows,
                               int64_t columns) const {
  const at::Tensor y = convolution(rows.flatten(0, 1), Activation::none);
  return y.as_strided({rows.size(0), columns, y.size(1)},
                      {rows.size(1) / stride_ * y.size(1), y.size(1), 1});
}

at::Tensor Conv2d::operator()(const at::Tensor& x, const at::Tensor& residual, bool relu) const {
  const int64_t rows = divide_up(x.size(0), stride_);
  const int64_t columns = divide_up(x.size(1), stride_);
  const auto complete = [&](const at::Tensor& y, const at::Tensor& added) {
    if (added.defined()) y.add_(added);
    return relu ? y.relu_() : y;
  };
  if (weight_.defined()) {
    const at::Tensor image = x.to(weight_.dtype()).permute({2, 0, 1}).unsqueeze(0);
    const at::Tensor y = at::conv2d(image, weight_, bias_.to(weight_.dtype()), stride_, 1);
    return complete(y[0].permute({1, 2, 0}), residual);
  }
  const int64_t channels = x.size(2);
  const int64_t padded_columns = columns * stride_ + 2;
  const bool is_winograd = across_.size() > 1;
  const at::Tensor y = new_matrix(rows * columns, bias_.size(0)).view({rows, columns, -1});
  parallel_pieces(rows, 4 * outputs_in_tile, [&](int64_t begin, int64_t end) {
    const int64_t count = end - begin;
    const int64_t tiles = divide_up(count, outputs_in_tile);
    // With the zeros around the image.
    const int64_t first = begin * stride_ - 1;
    const int64_t needed = is_winograd ? tiles * outputs_in_tile + 2 : (count - 1) * stride_ + 3;
    const at::Tensor known = x.slice(0, std::max<int64_t>(first, 0), first + needed);
    const at::Tensor padded =
        new_matrix(needed * padded_columns, channels).zero_().view({needed, -1, channels});
    padded.narrow(0, first < 0 ? 1 : 0, known.size(0)).narrow(1, 1, x.size(1)).copy_(known);
    at::Tensor out = y.slice(0, begin, end);
    if (is_winograd) {
      const at::Tensor spread = input_transform().mm(
          padded.flatten(1).unfold(0, products, outputs_in_tile).permute({2, 0, 1}).flatten(1));
      std::vector<at::Tensor> parts;
      for (const Conv1d& part : across_)
        parts.push_back(
            across_rows(part, spread[std::ssize(parts)].view({tiles, -1, channels}), columns));
      const at::Tensor mixed = output_transform().matmul(at::stack(parts, 1).flatten(2));
      at::add_out(out, mixed.view({-1, columns, y.size(2)}).narrow(0, 0, count), bias_);
    } else {
      const at::Tensor stacked = padded.unfold(0, 3, stride_).transpose(2, 3).flatten(2);
      out.copy_(across_rows(across_[0], stacked, columns));
    }
    complete(out, residual.defined() ? residual.slice(0, begin, end) : residual);
  });
  return y;
}

at::Tensor depthwise_convolve(const at::Tensor& x, const at::Tensor& weight,
                              const at::Tensor& bias) {
  // As an image with its channels last, which is how the rows lie.
  const at::Tensor image = x.to(at::kFloat).view({1, 1, x.size(0), -1}).permute({0, 3, 1, 2});
  const at::Tensor y =
      at::conv2d(image, weight.unsqueeze(2), bias, at::IntArrayRef{1, 1},
                 at::IntArrayRef{0, weight.size(2) / 2}, at::IntArrayRef{1, 1}, x.size(1));
  return y.permute({0, 2, 3, 1}).reshape(x.sizes()).contiguous();
}

}  // namespace mgc::nn
