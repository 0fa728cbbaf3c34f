#pragma once

// Matrix multiplications in bfloat16, by the oneDNN in LibTorch, which reaches a Xeon's AMX.

#include "nn/cpu/kernels.h"

namespace mgc::nn::cpu {

/// A frame's width must be a multiple of this, which is a row of an AMX tile.
inline constexpr int64_t bfloat16_depth = 32;

/// Whether they take the place of bytes: where there is AMX, unless the choice of kernels
/// overrides that. Without AMX they are slow.
bool use_bfloat16();
void override_bfloat16(bool used);

void pack_bfloat16(const Matrix& matrix, PackedMatrix& packed);
void multiply_bfloat16(const Matrix& left, const PackedMatrix& right, Output out,
                       const Block& block);

}  // namespace mgc::nn::cpu
