#pragma once

namespace mgc::nn {

/// `gelu` is the form with erf, not the tanh approximation.
enum class Activation { none, gelu, relu };

}  // namespace mgc::nn
