#include "mgc/nn/whole_machine.h"

#include <ATen/Parallel.h>
#include <torch/csrc/stable/c/shim.h>

#include "mgc/core/parallel.h"
#include "nn/backend.h"

namespace mgc::nn {

AllThreads::AllThreads() {
  at::set_num_threads(thread_count());
}

AllThreads::~AllThreads() {
  at::set_num_threads(1);
}

WholeMachine::WholeMachine() {
  recycle_tensors(true);
}

WholeMachine::~WholeMachine() {
  recycle_tensors(false);
}

// at::parallel_for is a header's loop, which would be serial in code that is built without OpenMP.
void libtorch_for(int64_t count, const std::function<void(int64_t)>& body) {
  auto* address = &body;
  const auto run = [](int64_t begin, int64_t end, void* function) {
    for (int64_t index = begin; index < end; ++index)
      (**static_cast<decltype(address)*>(function))(index);
  };
  TORCH_CHECK(torch_parallel_for(0, count, 1, run, static_cast<void*>(&address)) == 0,
              "a parallel loop failed");
}

}  // namespace mgc::nn
