#include "mgc/nn/layers.h"
#include "nn/backend.h"

namespace mgc::nn {
namespace {

/// Sequences of one length.
struct Run {
  at::Tensor qkv;
  RelativeBias bias;
  int64_t time;
  int64_t heads;
  int64_t sequences = qkv.size(0) / time;
  int64_t width = qkv.size(1) / 3;

  [[nodiscard]] at::Tensor on_cpu(Arithmetic lowest) const {
    at::Tensor y = new_matrix(qkv.size(0), width);
    for (int64_t first = 0; first < qkv.size(0); first += time) {
      const float* gate = bias.gate.defined() ? data_or_null(bias.gate) + first * heads : nullptr;
      cpu::attention(as_matrix(qkv.narrow(0, first, time)), heads,
                     {data_or_null(bias.by_distance), gate}, lowest,
                     as_output(y.narrow(0, first, time)));
    }
    return y;
  }

  [[nodiscard]] at::Tensor with_libtorch(std::optional<at::Tensor> mask = {}) const {
    // Four dimensions throughout: with three, LibTorch silently takes its unfused path.
    const at::Tensor parts =
        qkv.view({sequences, time, 3, heads, width / heads}).permute({2, 0, 3, 1, 4});
    if (bias.gate.defined()) {
      const at::Tensor gate = bias.gate.view({sequences, time, heads, 1}).transpose(1, 2);
      mask = (bias.by_distance.to(qkv.dtype()).unfold(1, time, 1).flip(1) * gate.to(qkv.dtype()))
                 .contiguous();
    }
    const at::Tensor y = at::scaled_dot_product_attention(parts[0], parts[1], parts[2], mask);
    return y.transpose(1, 2).reshape({-1, width});
  }
};

}  // namespace

at::Tensor attention(const at::Tensor& qkv, int64_t heads, const RelativeBias& bias,
                     Arithmetic lowest, at::IntArrayRef lengths) {
  if (lengths.empty()) return attention(qkv, heads, bias, lowest, {qkv.size(0)});
  const bool on_cpu = takes_cpu_kernels(qkv);
  const at::Tensor typed = on_cpu ? qkv : qkv.to(type_for(lowest, qkv.device()));
  std::vector<at::Tensor> results;
  int64_t first = 0;
  for (const int64_t* next = lengths.begin(); next != lengths.end();) {
    const int64_t time = *next;
    int64_t rows = 0;
    for (; next != lengths.end() && *next == time; ++next) rows += time;
    Run run{typed.narrow(0, first, rows), {}, time, heads};
    if (bias.gate.defined()) {
      const int64_t longest = (bias.by_distance.size(1) + 1) / 2;
      run.bias = {bias.by_distance.narrow(1, longest - time, 2 * time - 1).contiguous(),
                  bias.gate.narrow(0, first, rows)};
    }
    results.push_back(on_cpu ? run.on_cpu(lowest) : run.with_libtorch());
    first += rows;
  }
  return results.size() == 1 ? results[0] : at::cat(results);
}

at::Tensor windowed_attention(const at::Tensor& qkv, const at::Tensor& bias) {
  return Run{qkv, {}, bias.size(2), bias.size(1)}.with_libtorch(bias.to(qkv.dtype()));
}

}  // namespace mgc::nn
