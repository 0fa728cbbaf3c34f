#pragma once

#include "mgc/features/extractor.h"

namespace mgc {

/// Deals out the sources' positions as `extract_batch` takes them. That does not go by which track
/// is ready, because a batch's size moves the rounding and timing must not.
inline std::vector<std::vector<size_t>> form_batches(const Extractor& extractor,
                                                     std::span<const Extractor::Source> sources) {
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
  return batches;
}

}  // namespace mgc
