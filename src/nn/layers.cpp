#include "mgc/nn/layers.h"

#include "mgc/core/parallel.h"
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

at::Tensor normalise(const at::Tensor& x, const LayerNorm& norm) {
  return at::layer_norm(x.to(at::kFloat), {x.size(1)}, norm.scale, norm.shift, norm.epsilon);
}

}  // namespace

at::Tensor activate(const at::Tensor& x, Activation activation) {
  if (activation == Activation::none) return x;
  if (activation == Activation::silu) return at::silu(x);
  return activation == Activation::relu ? at::relu(x) : at::gelu(x);
}

Linear::Linear(const at::Tensor& weight, at::Tensor bias, Arithmetic lowest, int64_t taps)
    : bias_(std::move(bias)) {
  if (!takes_cpu_kernels(weight)) {
    weight_ = weight.to(type_for(lowest, weight.device()));
    if (bias_.defined()) bias_ = bias_.to(weight_.scalar_type());
    return;
  }
  packed_ = pack_weight(weight, lowest, taps);
  if (takes_bytes(packed_->arithmetic)) {
    for_centre_ = pack_weight(taps == 1 ? weight : weight.unflatten(1, {taps, -1}).sum(1),
                              Arithmetic::int16, 1);
  }
}

at::Tensor Linear::with_libtorch(const at::Tensor& x, Activation activation,
                                 const at::Tensor& residual) const {
  // Widening the input would cost more than narrowing the weights.
  const at::ScalarType type =
      x.element_size() < weight_.element_size() ? x.scalar_type() : weight_.scalar_type();
  const at::Tensor rows = x.to(type);
  const at::Tensor weight = weight_.to(type).t();
  const at::Tensor bias = bias_.defined() ? bias_.to(type) : bias_;
  // cuBLAS takes no rows that overlap, so a convolution's patches go in runs of columns that do
  // not.
  const int64_t run = std::min(rows.stride(0), rows.size(1));
  at::Tensor y;
  if (activation == Activation::rough_gelu && bias.defined() && run == rows.size(1)) {
    y = at::_addmm_activation(bias, rows, weight, 1, 1, /*use_gelu=*/true);
    activation = Activation::none;
  } else if (residual.defined() && type == at::kHalf && !rows.is_cpu()) {
    // The residual stream of a large model passes float16's range.
    y = at::mm(rows, weight, at::kFloat);
    if (bias.defined()) y += bias;
  } else {
    y = at::linear(rows.slice(1, 0, run), weight.slice(0, 0, run).t(), bias);
    for (int64_t first = run; first < rows.size(1); first += run)
      y.addmm_(rows.slice(1, first, first + run), weight.slice(0, first, first + run));
  }
  y = activate(y, activation);
  return residual.defined() ? (y + residual).to(at::kFloat) : y;
}

at::Tensor Linear::operator()(const at::Tensor& x, Activation activation,
                              const at::Tensor& residual) const {
  if (!packed_) return with_libtorch(x, activation, residual);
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
  if (!takes_cpu_kernels(scale))
    return activate(normalise(x, *this), activation).to(type_for(feeds, x.device()));
  at::Tensor y = new_matrix(x.size(0), x.size(1));
  cpu::layer_norm(as_matrix(x),
                  {data_or_null(scale), data_or_null(shift), static_cast<float>(epsilon)},
                  activation, as_output(y));
  return y;
}

Conv1d::Conv1d(const at::Tensor& weight, const at::Tensor& bias, int64_t stride, Arithmetic lowest)
    : taps_(weight.size(-1)), stride_(stride), bias_(bias) {
  if (!uses_cpu_kernels(weight.device()) && weight.size(-2) == 1) {
    filters_ = weight.squeeze(-2).mT().contiguous();
    return;
  }
  // Winograd's sums and differences would magnify the rounding of 8 bits.
  if (uses_cpu_kernels(weight.device()) && taps_ == 3 && stride_ == 2 &&
      cpu::available_arithmetic(lowest, weight.size(1)) <= Arithmetic::int16) {
    winograd_ = std::make_shared<cpu::WinogradWeights>(
        cpu::winograd_transform(as_matrix(tap_major(weight)), lowest));
  } else {
    on_patches_ = Linear(tap_major(weight), bias, lowest, taps_);
  }
}

at::Tensor Conv1d::operator()(const at::Tensor& x, Activation activation, const LayerNorm* norm,
                              Arithmetic feeds) const {
  if (filters_.defined()) {
    at::Tensor y = x.squeeze(-1).unfold(-1, taps_, stride_).matmul(filters_);
    y = (bias_.defined() ? y + bias_.unsqueeze(-2) : y).flatten(0, -2);
    return activate(norm != nullptr ? normalise(y, *norm) : y, activation)
        .to(type_for(feeds, x.device()));
  }
  if (norm != nullptr) return (*norm)((*this)(x, Activation::none), activation);
  const int64_t length = (x.size(0) - taps_) / stride_ + 1;
  if (!winograd_) {
    return on_patches_(
        x.contiguous().as_strided({length, taps_ * x.size(1)}, {stride_ * x.size(1), 1}),
        activation);
  }
  at::Tensor y = new_matrix(length, winograd_->odd.columns);
  cpu::winograd_convolve(as_matrix(x), *winograd_, as_output(y),
                         {.bias = data_or_null(bias_), .activation = activation});
  return y;
}

void for_front_end_tiles(at::Device device, int64_t windows, int64_t frames,
                         const std::function<void(int64_t, int64_t)>& body) {
  if (device.is_cpu()) return parallel_pieces(frames, 72, body);
  const int64_t tile = divide_up(4096, windows);  // which bounds the memory
  for (int64_t begin = 0; begin < frames; begin += tile)
    body(begin, std::min(frames, begin + tile));
}

}  // namespace mgc::nn
