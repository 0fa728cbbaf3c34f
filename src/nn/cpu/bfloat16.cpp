#include "nn/cpu/bfloat16.h"

#include <ATen/native/CPUBlas.h>

#include <optional>

#include "mgc/core/parallel.h"
#include "nn/cpu/integer.h"

namespace mgc::nn::cpu {
namespace {

// The widest that oneDNN's kernels take. Each panel is [depth, columns], or for AMX
// [depth / 2, columns, 2].
constexpr int64_t panel_columns = 64;

std::optional<bool> overridden;

bool has_amx() {
  static const bool found = at::native::cpublas::could_pack(at::kBFloat16);
  return found;
}

}  // namespace

bool use_bfloat16() {
  return overridden ? *overridden : has_amx();
}

void override_bfloat16(bool used) {
  overridden = used;
}

void pack_bfloat16(const Matrix& matrix, PackedMatrix& packed) {
  const int64_t words = matrix.rows / 2 * panel_columns;
  float* panel = packed.panels.reserve(divide_up(matrix.columns, panel_columns) * words);
  const FrameLayout layout(Arithmetic::bfloat16, matrix.rows);
  for (int64_t first = 0; first < matrix.columns; first += panel_columns, panel += words) {
    const int64_t used = std::min(panel_columns, matrix.columns - first);
    const int32_t* pairs =
        quantise(matrix.transposed().row_range(first, first + used), layout, nullptr).words;
    std::fill_n(panel, words, 0.0F);
    transpose({reinterpret_cast<const float*>(pairs), used, layout.words, layout.words},
              {panel, panel_columns});
    for (int64_t row = 0; !has_amx() && row < layout.words; ++row) {
      std::array<uint16_t, 2 * panel_columns> mixed{};
      std::array<uint16_t, 2 * panel_columns> apart{};
      std::memcpy(mixed.data(), panel + row * panel_columns, sizeof(mixed));
      for (size_t at = 0; at < mixed.size(); ++at)
        apart[at % 2 * panel_columns + at / 2] = mixed[at];
      std::memcpy(panel + row * panel_columns, apart.data(), sizeof(apart));
    }
  }
}

void multiply_bfloat16(const Matrix& left, const PackedMatrix& right, Output out,
                       const Block& block) {
  const FrameLayout layout(Arithmetic::bfloat16, right.rows / right.taps);
  const BlockFrames rows = quantise_block(left, block, layout, right.taps);
  const auto* frames = reinterpret_cast<const at::BFloat16*>(rows.frames.words);
  const auto* panels = reinterpret_cast<const at::BFloat16*>(right.panels.data());
  const int64_t depth = layout.channels;
  for (int64_t column = block.first_column; column < block.end_column;) {
    // A block may start inside a panel, and its columns there lie further on in each row.
    const int64_t inside = column % panel_columns;
    const int64_t columns = std::min(panel_columns - inside, block.end_column - column);
    const at::BFloat16* panel =
        panels + (column - inside) * right.rows + inside * (has_amx() ? 2 : 1);
    // oneDNN takes no rows that overlap, so a convolution goes tap by tap.
    for (int64_t tap = 0; tap < right.taps; ++tap) {
      at::native::cpublas::brgemm(block.end_row - block.first_row, columns, depth,
                                  rows.frames_per_row * depth, panel_columns, out.row_stride,
                                  /*add_C=*/tap > 0, frames + tap * depth,
                                  panel + tap * depth * panel_columns,
                                  out.row(block.first_row) + column, has_amx());
    }
    column += columns;
  }
  at::native::cpublas::brgemm_release(has_amx());
}

}  // namespace mgc::nn::cpu
