// Activations of many megabytes come and go all the time. malloc would hand them back to the
// kernel, which then has to fault in and clear every page again.

#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include "mgc/core/memory.h"
#include "nn/backend.h"

namespace mgc::nn {
namespace {

class Pool {
 public:
  void* take(size_t size) {
    {
      const std::lock_guard lock(mutex_);
      if (std::vector<void*>& blocks = idle_[size]; !blocks.empty()) {
        void* block = blocks.back();
        blocks.pop_back();
        return block;
      }
    }
    return allocate_block(size);
  }

  void give_back(void* block, size_t size) {
    const std::lock_guard lock(mutex_);
    idle_[size].push_back(block);
  }

 private:
  std::mutex mutex_;
  std::map<size_t, std::vector<void*>> idle_;
};

}  // namespace

at::Tensor new_matrix(int64_t rows, int64_t columns) {
  // Never destroyed, since tensors may outlive any static.
  static Pool& pool = *new Pool;
  // With sizes in powers of two, tracks of every length share a few blocks. Pages past the part
  // in use cost nothing.
  const size_t size =
      std::bit_ceil(std::max<size_t>(64, static_cast<size_t>(rows * columns) * sizeof(float)));
  return at::from_blob(
      pool.take(size), {rows, columns}, [size](void* block) { pool.give_back(block, size); },
      at::kFloat);
}

}  // namespace mgc::nn
