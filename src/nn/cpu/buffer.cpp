#include <new>

#include "nn/cpu/kernels.h"

namespace mgc::nn::cpu {

float* Buffer::reserve(int64_t size) {
  if (size > capacity_) {
    floats_ = hwy::AllocateAligned<float>(static_cast<size_t>(size));
    if (!floats_) throw std::bad_alloc();
    capacity_ = size;
  }
  return floats_.get();
}

}  // namespace mgc::nn::cpu
