#include "mgc/nn/global_settings.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

namespace mgc::nn {
namespace {

using at::Float32Backend;
using at::Float32Op;
using at::Float32Precision;

// MKL chooses each function's kernel at its first call. If two threads make that call at once, one
// may get a kernel with errors of 1e-4 (PyTorch's issue 188792).
void choose_math_kernels() {
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    const at::Tensor one = at::ones({1}, type);
    for (const auto function :
         {at::cos, at::erf, at::exp, at::log, at::log10, at::log2, at::sin, at::sqrt, at::tanh})
      function(one);
  }
}

/// LibTorch keeps each precision twice, for an older interface and a newer one, and refuses to
/// compute if they disagree. The older one's setters write both.
class GlobalSettings {
 public:
  [[nodiscard]] bool reduces_multiplications() const {
    return gpu_matmul_ == Float32Precision::TF32 || cpu_matmul_ == Float32Precision::TF32 ||
           cpu_matmul_ == Float32Precision::BF16;
  }

  void restore() const {
    at::Context& context = at::globalContext();
    at::set_num_threads(threads_);
    c10::set_default_dtype(type_);
    context.setDeterministicCuDNN(is_deterministic_);
    if (reduces_multiplications()) {
      context.setFloat32MatmulPrecision(cpu_matmul_ == Float32Precision::BF16 ? "medium" : "high");
      for (const auto& [backend, own] :
           {std::pair{Float32Backend::CUDA, gpu_matmul_}, {Float32Backend::MKLDNN, cpu_matmul_}}) {
        const bool is_inherited = own == precision_of(backend, Float32Op::ALL);
        context.setFloat32Precision(backend, Float32Op::MATMUL,
                                    is_inherited ? Float32Precision::NONE : own);
      }
    }
    if (convolution_ == Float32Precision::TF32 && GlobalSettings().convolution_ != convolution_)
      context.setAllowTF32CuDNN(true);
  }

 private:
  static Float32Precision precision_of(Float32Backend backend, Float32Op operation) {
    return at::globalContext().float32Precision(backend, operation);
  }

  int threads_ = at::get_num_threads();
  caffe2::TypeMeta type_ = c10::get_default_dtype();
  bool is_deterministic_ = at::globalContext().deterministicCuDNN();
  Float32Precision gpu_matmul_ = precision_of(Float32Backend::CUDA, Float32Op::MATMUL);
  Float32Precision cpu_matmul_ = precision_of(Float32Backend::MKLDNN, Float32Op::MATMUL);
  Float32Precision convolution_ = precision_of(Float32Backend::CUDA, Float32Op::CONV);
};

}  // namespace

void set_up_libtorch(Device device) {
  // mgc's own pool keeps the cores busy; a second one would only fight it.
  at::set_num_threads(1);
  c10::set_default_dtype(caffe2::TypeMeta::Make<float>());
  choose_math_kernels();
  // TF32 keeps ten bits of each factor, far from the 1e-4 that `exact` promises.
  if (GlobalSettings().reduces_multiplications())
    at::globalContext().setFloat32MatmulPrecision("highest");
  if (device.is_cpu()) return;
  at::globalContext().setAllowTF32CuDNN(false);
  at::globalContext().setDeterministicCuDNN(true);
}

void restoring_libtorch(const std::function<void()>& work) {
  const GlobalSettings before;
  const auto restore = c10::make_scope_exit([&] { before.restore(); });
  work();
}

}  // namespace mgc::nn
