#pragma once

namespace mgc::nn {

/// `gelu` is the form with erf, not the tanh approximation. `rough_gelu` may be 2e-4 away from it.
enum class Activation { none, gelu, rough_gelu, relu, silu };

}  // namespace mgc::nn
