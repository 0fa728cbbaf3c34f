#include "classifiers/training/learner.h"

#include <ATen/core/grad_mode.h>

#include "mgc/core/parallel.h"

namespace mgc {
namespace {

// A batch ends at a gap between tracks unless it would be small. Its rows then lie together, and
// need not be gathered.
std::vector<int64_t> cut_into_batches(std::span<const int64_t> rows, int64_t most) {
  std::vector<int64_t> edges{0};
  for (int64_t at = 1; at <= std::ssize(rows); ++at) {
    const int64_t size = at - edges.back();
    if (at == std::ssize(rows) || size == most || (size >= 256 && rows[at] != rows[at - 1] + 1))
      edges.push_back(at);
  }
  return edges;
}

}  // namespace

at::Tensor Learner::with_penalty(at::Tensor loss, int64_t segments, const StackOf& stack_of) const {
  if (alpha == 0) return loss;
  for (const at::Tensor& parameter : network->parameters().trained()) {
    if (parameter.dim() > 1)
      loss =
          loss.add(stack_of(parameter).square().sum(), alpha / 2 / static_cast<double>(segments));
  }
  return loss;
}

at::Tensor Learner::score(const SegmentReader& reader, std::span<const int64_t> rows) const {
  const int64_t count = std::ssize(rows);
  at::Tensor all = at::empty({count, classes}, at::TensorOptions(device));
  const auto score_batch = [&](int64_t begin, int64_t end) {
    const at::NoGradGuard no_gradients;
    const Batch batch(reader, rows.subspan(begin, end - begin));
    all.slice(0, begin, end).copy_(objective.scores(network->forward(batch, nullptr)));
  };
  const bool whole_tracks = reader.features().whole_tracks;
  if (clips_at_once > 0 || !device.is_cpu()) {
    const int64_t most = clips_at_once > 0 ? clips_at_once : whole_tracks ? 16 : 65'536;
    for (int64_t begin = 0; begin < count; begin += most)
      score_batch(begin, std::min(count, begin + most));
  } else {
    const std::vector<int64_t> edges = cut_into_batches(rows, whole_tracks ? 16 : 1536);
    parallel_for(std::ssize(edges) - 1,
                 [&](int64_t index) { score_batch(edges[index], edges[index + 1]); });
  }
  return all;
}

}  // namespace mgc
