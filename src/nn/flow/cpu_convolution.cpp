#include "nn/flow/cpu_convolution.h"

#include <torch/csrc/autograd/custom_function.h>

#include <bit>

#include "mgc/core/parallel.h"
#include "nn/backend.h"

namespace mgc::nn {
namespace {

using Pair = std::array<int64_t, 2>;

// The filters are transformed anew for each batch, which a few small images would not repay. In
// evaluation only an image's own size counts, so that its result does not depend on its batch.
bool takes_winograd(const cpu::Patches& patches, const at::Tensor& x, bool is_training) {
  return patches.size == Pair{3, 3} && patches.stride == Pair{1, 1} && x.size(3) >= 8 &&
         (is_training ? x.size(0) : 1) * x.size(1) * x.size(2) >= 256;
}

// Each value that is quantised must take part in many multiplications.
Arithmetic worthwhile(Arithmetic lowest, int64_t inputs, int64_t outputs) {
  return std::min(inputs, outputs) >= 128 ? lowest : Arithmetic::float32;
}

// It lasts until this thread's next call.
cpu::Matrix patches_of(const cpu::Images& x, const cpu::Patches& patches, int64_t begin,
                       int64_t end) {
  const int64_t width = patches.size[0] * patches.size[1] * x.channels;
  if (width == x.channels && patches.stride == Pair{1, 1})
    return {x.data + begin * width, end - begin, width, width};
  thread_local cpu::Buffer space;
  cpu::gather_patches(x, patches, begin, end, space.reserve((end - begin) * width));
  return {space.data(), end - begin, width, width};
}

at::Tensor convolve(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& bias,
                    const cpu::Patches& patches, Arithmetic lowest, bool is_training) {
  at::Tensor y = x.new_empty(
      {x.size(0), patches.along(0, x.size(1)), patches.along(1, x.size(2)), filters.size(0)});
  const cpu::Images out = as_images(y);
  if (takes_winograd(patches, x, is_training)) {
    thread_local cpu::WinogradFilters transformed;
    cpu::winograd_transform(as_images(filters), worthwhile(lowest, x.size(3), out.channels),
                            transformed, libtorch_for);
    cpu::winograd_convolve(as_images(x), patches.padding[0], transformed, data_or_null(bias), out,
                           libtorch_for);
    return y;
  }
  thread_local cpu::PackedMatrix space;
  cpu::PackedMatrix& packed = space;  // this thread's, also in the loop
  const cpu::Matrix weights = as_matrix(filters.flatten(1)).transposed();
  cpu::pack(weights, packed, worthwhile(lowest, weights.rows, weights.columns));
  constexpr int64_t piece = 96;
  libtorch_for(divide_up(out.positions(), piece), [&, images = as_images(x)](int64_t index) {
    const int64_t begin = index * piece;
    const int64_t end = std::min(out.positions(), begin + piece);
    const cpu::Output rows{out.data + begin * out.channels, out.channels};
    cpu::multiply(patches_of(images, patches, begin, end), packed, rows);
    cpu::finish(rows, {0, end - begin, 0, out.channels}, {.bias = data_or_null(bias)});
  });
  return y;
}

at::Tensor input_gradient(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& outer,
                          const cpu::Patches& patches, Arithmetic lowest) {
  const auto& [size, stride, padding] = patches;
  if (stride == Pair{1, 1}) {
    return convolve(outer, filters.flip({1, 2}).transpose(0, 3).contiguous(), {},
                    {size, stride, {size[0] - 1 - padding[0], size[1] - 1 - padding[1]}}, lowest,
                    /*is_training=*/true);
  }
  return channels_last(std::get<0>(at::convolution_backward(
      channels_second(outer), channels_second(x), channels_second(filters), std::nullopt, stride,
      padding, {1, 1}, /*transposed=*/false, {0, 0}, /*groups=*/1, {true, false, false})));
}

at::Tensor filter_gradient(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& outer,
                           const cpu::Patches& patches, Arithmetic lowest) {
  const int64_t outputs = filters.size(0);
  if (takes_winograd(patches, x, /*is_training=*/true)) {
    at::Tensor gradient = at::empty_like(filters);
    cpu::winograd_filter_gradient(as_images(x), patches.padding[0], as_images(outer),
                                  worthwhile(lowest, x.size(3), outputs), as_images(gradient),
                                  libtorch_for);
    return gradient;
  }
  // Each share of the positions has its own sum, so that the order does not depend on the threads.
  const cpu::Matrix all = as_matrix(outer.view({-1, outputs}));
  const auto shares = std::bit_floor<uint64_t>(std::clamp<int64_t>(all.rows / 256, 1, 32));
  const int64_t count = static_cast<int64_t>(shares);
  const int64_t inputs = filters.numel() / outputs;
  const at::Tensor sums = x.new_empty({count, inputs, outputs});
  libtorch_for(count, [&, images = as_images(x)](int64_t share) {
    const int64_t first = all.rows * share / count;
    const int64_t last = all.rows * (share + 1) / count;
    const int64_t piece = divide_up(last - first, divide_up(last - first, 256));
    for (int64_t begin = first; begin < last; begin += piece) {
      const int64_t end = std::min(last, begin + piece);
      cpu::add_product(patches_of(images, patches, begin, end).transposed(),
                       all.row_range(begin, end), worthwhile(lowest, inputs, outputs),
                       {sums.mutable_data_ptr<float>() + share * inputs * outputs, outputs},
                       begin > first);
    }
  });
  return sums.sum(0).t().contiguous().view(filters.sizes());
}

struct CpuConvolution : torch::autograd::Function<CpuConvolution> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& filters, const at::Tensor& bias,
                            const cpu::Patches& patches, Arithmetic lowest, bool is_training) {
    context->save_for_backward({x, filters});
    context->saved_data["stride"] = patches.stride;
    context->saved_data["padding"] = patches.padding;
    context->saved_data["lowest"] = static_cast<int>(lowest);
    return convolve(x, filters, bias, patches, lowest, is_training);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 torch::autograd::variable_list gradients) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& filters = saved[1];
    const cpu::Patches patches{{filters.size(1), filters.size(2)},
                               context->saved_data["stride"].to<Pair>(),
                               context->saved_data["padding"].to<Pair>()};
    const auto lowest = static_cast<Arithmetic>(context->saved_data["lowest"].toInt());
    const at::Tensor outer = gradients[0].contiguous();
    return {context->needs_input_grad(0) ? input_gradient(x, filters, outer, patches, lowest)
                                         : at::Tensor(),
            filter_gradient(x, filters, outer, patches, lowest),
            outer.flatten(0, 2).sum(0),
            at::Tensor(),
            at::Tensor(),
            at::Tensor()};
  }
};

}  // namespace

at::Tensor convolve_on_cpu(const at::Tensor& x, const at::Tensor& filters, const at::Tensor& bias,
                           const cpu::Patches& patches, Precision precision) {
  return CpuConvolution::apply(x.contiguous(), filters.contiguous(), bias, patches,
                               allowed(precision, Arithmetic::int16), at::GradMode::is_enabled());
}

}  // namespace mgc::nn
