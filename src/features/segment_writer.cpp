#include "mgc/features/segment_writer.h"

#include <ATen/ATen.h>

#include "mgc/nn/tensors.h"

namespace mgc {

void SegmentWriter::append(const at::Tensor& rows) {
  const float largest = nn::largest_magnitude(rows);
  if (!std::isfinite(largest)) throw NotFinite();
  if (half_ && largest > nn::largest_half) throw Overflow();
  const at::Tensor stored = nn::to_host(half_ ? rows.to(at::kHalf) : rows);
  file_.append({static_cast<const std::byte*>(stored.const_data_ptr()), stored.nbytes()});
}

}  // namespace mgc
