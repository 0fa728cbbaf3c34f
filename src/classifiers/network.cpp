#include "classifiers/network.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include "mgc/nn/tensors.h"

namespace mgc {

at::Tensor Batch::map(const std::function<at::Tensor(const at::Tensor&)>& function) const {
  constexpr size_t piece = 8192;
  const auto apply = [&](std::span<const int64_t> rows) {
    return function(nn::gather_rows(matrix_, rows).to(device_));
  };
  // The way back needs every piece, so in training there is nothing to save.
  if (rows_.size() <= piece || at::GradMode::is_enabled()) return apply(rows_);
  at::Tensor all;
  for (size_t begin = 0; begin < rows_.size(); begin += piece) {
    const at::Tensor part = apply(rows_.subspan(begin, std::min(piece, rows_.size() - begin)));
    if (begin == 0) all = part.new_empty({std::ssize(rows_), part.size(1)});
    all.narrow(0, static_cast<int64_t>(begin), part.size(0)).copy_(part);
  }
  return all;
}

}  // namespace mgc
