#pragma once

#include <ATen/ATen.h>

#include "mgc/core/error.h"
#include "mgc/nn/layers.h"

namespace mgc {

/// Squared Euclidean distances to a fixed set of rows, as one matrix multiplication.
class Distances {
 public:
  explicit Distances(const at::Tensor& references) : centre_(references.mean(0)) {
    // Far from the origin, the squares would cancel.
    const at::Tensor centred = references - centre_;
    const at::Tensor squares = centred.square().sum(1);
    if (!(8 * squares).isfinite().all().item<bool>()) {
      throw InputError(
          "the features are too large for this head, whose squared distances overflow float32. "
          "Give "
          "--scale standard.");
    }
    product_ = nn::Linear(at::cat({-2 * centred, at::ones({centred.size(0), 1})}, 1), squares);
  }

  /// [rows, references]. Rounding may leave a distance just below 0.
  at::Tensor operator()(const at::Tensor& rows) const {
    const at::Tensor centred = rows - centre_;
    return product_(at::cat({centred, centred.square().sum(1, /*keepdim=*/true)}, 1));
  }

 private:
  at::Tensor centre_;
  nn::Linear product_;
};

}  // namespace mgc
