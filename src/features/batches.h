#pragma once

#include "mgc/core/parallel.h"
#include "mgc/features/extractor.h"

namespace mgc {

/// Calls `run` with the positions of the sources in each batch, several batches at a time. They do
/// not go by which track is ready, because a batch's size moves the rounding and timing must not.
inline void for_each_batch(const Extractor& extractor, std::span<const Extractor::Source> sources,
                           const std::function<void(const std::vector<size_t>&)>& run) {
  const size_t size = extractor.facts().tracks_in_batch;
  // Tracks of like length have as many windows, so a batch stays full to its end.
  std::vector<std::pair<int64_t, size_t>> by_length;
  for (const Extractor::Source& source : sources)
    by_length.emplace_back(size > 1 ? -extractor.length_of(source) : 0, by_length.size());
  std::ranges::sort(by_length);
  std::vector<std::vector<size_t>> batches;
  for (const auto& [length, position] : by_length) {
    if (batches.empty() || batches.back().size() == size) batches.emplace_back();
    batches.back().push_back(position);
  }
  parallel_jobs(std::ssize(batches), extractor.facts().calls_at_once,
                [&](int64_t index) { run(batches[index]); });
}

}  // namespace mgc
