#include "mgc/nn/layers.h"

#include <ATen/core/grad_mode.h>

#include "nn/backend.h"
#include "nn/cpu/integer.h"

namespace mgc::nn {
namespace {

std::shared_ptr<cpu::PackedMatrix> pack_weight(const at::Tensor& weight, Arithmetic lowest,
                                               int64_t taps) {
  auto packed = std::make_shared<cpu::PackedMatrix>();
  cpu::pack(as_matrix(weight.contiguous()).transposed(), *packed, lowest, taps);
  return packed;
}

// In time-major activations a patch is a run of consecutive values, so a convolution is a matrix
// multiplication with overlapping rows and needs no copy. This orders the weights to match: [out,
// taps × in].
at::Tensor tap_major(const at::Tensor& weight) {
  return weight.transpose(1, 2).reshape({weight.size(0), -1}).contiguous();
}

// mgc's kernels for these layers have no backward pass.
bool takes_kernels(const at::Tensor& tensor) {
  return uses_cpu_kernels(tensor.device()) &&
         !(tensor.requires_grad() && at::GradMode::is_enabled());
}

// What LibTorch multiplies in, which on a GPU means tensor cores. Steps that tolerate 8 bits
// include those whose sums can pass 65,504, so they take the type with float32's range.
at::ScalarType type_for(Arithmetic lowest) {
  if (lowest == Arithmetic::float32) return at::kFloat;
  return lowest == Arithmetic::int16 ? at::kHalf : at::kBFloat16;
}

}  // namespace

Linear::Linear(const at::Tensor& weight, at::Tensor bias, Arithmetic lowest, int64_t taps)
    : bias_(std::move(bias)) {
  if (!takes_kernels(weight)) {
    // So few inputs are raw samples, and cost nothing.
    weight_ = weight.to(weight.size(1) < 32 ? at::kFloat : type_for(lowest));
    if (bias_.defined()) bias_ = bias_.to(weight_.scalar_type());
    return;
  }
  packed_ = pack_weight(weight, lowest, taps);
  if (packed_->arithmetic == Arithmetic::int8) {
    for_centre_ = pack_weight(taps == 1 ? weight : weight.unflatten(1, {taps, -1}).sum(1),
                              Arithmetic::int16, 1);
  }
}

at::Tensor Linear::operator()(const at::Tensor& x, Activation activation,
                              const at::Tensor& residual) const {
  if (!packed_) {
    const at::Tensor y =
        activate(at::linear(x.to(weight_.scalar_type()), weight_, bias_), activation);
    return residual.defined() ? y + residual : y.to(at::kFloat);
  }
  TORCH_CHECK(x.size(1) == packed_->rows, "linear: the input has the wrong width");
  at::Tensor y = new_matrix(x.size(0), packed_->columns);
  cpu::Matrix rows = as_matrix(x);
  at::Tensor bias = bias_;
  at::Tensor centre;
  if (for_centre_) {
    // What a track's frames have in common is large, and its rounding error would repeat in each of
    // them. So it goes through the finer weights once, and joins the bias.
    centre = new_matrix(1, for_centre_->rows);
    bias = new_matrix(1, packed_->columns);
    cpu::typical_row({rows.data, rows.rows, for_centre_->rows, rows.row_stride},
                     as_output(centre).data);
    cpu::linear(as_matrix(centre), *for_centre_, as_output(bias), {.bias = data_or_null(bias_)});
    rows.centre = data_or_null(centre);
  }
  cpu::linear(
      rows, *packed_, as_output(y),
      {.bias = data_or_null(bias), .activation = activation, .residual = data_or_null(residual)});
  return y;
}

at::Tensor LayerNorm::operator()(const at::Tensor& x, Activation activation) const {
  if (!takes_kernels(scale)) {
    return activate(at::layer_norm(x, {x.size(1)}, scale, shift, epsilon), activation);
  }
  at::Tensor y = new_matrix(x.size(0), x.size(1));
  cpu::layer_norm(as_matrix(x),
                  {data_or_null(scale), data_or_null(shift), static_cast<float>(epsilon)},
                  activation, as_output(y));
  return y;
}

Conv1d::Conv1d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride, Arithmetic lowest)
    : taps_(weight.size(2)), stride_(stride), bias_(bias) {
  // Winograd's sums and differences would magnify the rounding of 8 bits.
  if (uses_cpu_kernels(weight.device()) && taps_ == 3 && stride_ == 2 &&
      cpu::available_arithmetic(lowest, weight.size(1)) != Arithmetic::int8) {
    winograd_ = std::make_shared<cpu::WinogradWeights>(
        cpu::winograd_transform(as_matrix(tap_major(weight)), lowest));
  } else {
    on_patches_ = Linear(tap_major(weight), bias, lowest, taps_);
  }
}

at::Tensor Conv1d::operator()(const at::Tensor& x, Activation activation) const {
  const int64_t length = (x.size(0) - taps_) / stride_ + 1;
  if (!winograd_) {
    const int64_t channels = x.size(1);
    return on_patches_(
        x.contiguous().as_strided({length, taps_ * channels}, {stride_ * channels, 1}), activation);
  }
  at::Tensor y = new_matrix(length, winograd_->odd.columns);
  cpu::winograd_convolve(as_matrix(x), *winograd_, as_output(y),
                         {.bias = data_or_null(bias_), .activation = activation});
  return y;
}

at::Tensor attention(const at::Tensor& qkv, int64_t heads, const RelativeBias& bias,
                     Arithmetic lowest, int64_t sequences) {
  const int64_t time = qkv.size(0) / sequences;
  const int64_t width = qkv.size(1) / 3;
  if (takes_kernels(qkv)) {
    at::Tensor y = new_matrix(qkv.size(0), width);
    for (int64_t first = 0; first < qkv.size(0); first += time) {
      const float* gate = bias.gate.defined() ? data_or_null(bias.gate) + first * heads : nullptr;
      cpu::attention(as_matrix(qkv.narrow(0, first, time)), heads,
                     {data_or_null(bias.by_distance), gate}, lowest,
                     as_output(y.narrow(0, first, time)));
    }
    return y;
  }
  const at::ScalarType type = type_for(lowest);
  // Four dimensions throughout: with three, LibTorch silently takes its unfused path.
  const at::Tensor parts =
      qkv.to(type).view({sequences, time, 3, heads, width / heads}).permute({2, 0, 3, 1, 4});
  std::optional<at::Tensor> mask;
  if (bias.gate.defined()) {
    const at::Tensor gate = bias.gate.to(type).view({sequences, time, heads, 1}).transpose(1, 2);
    mask = (bias.by_distance.to(type).unfold(1, time, 1).flip(1) * gate).contiguous();
  }
  const at::Tensor y = at::scaled_dot_product_attention(parts[0], parts[1], parts[2], mask);
  return y.transpose(1, 2).reshape({-1, width}).to(at::kFloat);
}

int64_t front_end_tile(at::Device device) {
  return device.is_cpu() ? 72 : 4096;
}

}  // namespace mgc::nn
