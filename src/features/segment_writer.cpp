#include "mgc/features/segment_writer.h"

#include <ATen/ATen.h>

#include "mgc/nn/precision.h"

namespace mgc {

void SegmentWriter::append(std::span<const float> values) {
  if (!half_) return file_.append(std::as_bytes(values));
  const at::Tensor floats =
      at::from_blob(const_cast<float*>(values.data()), {std::ssize(values)}, at::kFloat);
  const auto [least, most] = at::aminmax(floats);
  if (std::max(-least.item<float>(), most.item<float>()) > nn::largest_half) throw Overflow();
  const at::Tensor halves = floats.to(at::kHalf);
  file_.append({static_cast<const std::byte*>(halves.const_data_ptr()), halves.nbytes()});
}

}  // namespace mgc
