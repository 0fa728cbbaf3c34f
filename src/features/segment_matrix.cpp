#include <cstdlib>

#include "features/segment_file.h"
#include "mgc/core/allocation.h"
#include "mgc/core/memory.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"

namespace mgc {

void require_memory_for_training(int64_t segments, int64_t width) {
  const uint64_t bytes = static_cast<uint64_t>(segments * width) * sizeof(float);
  if (bytes > memory_limit()) {
    throw NoRoom(
        "training holds one layer in memory: that is {}, and this process may use {}. Use fewer "
        "tracks or more memory.",
        format_bytes(bytes), format_bytes(memory_limit()));
  }
}

SegmentMatrix load_segments(const FeatureSet& features) {
  SegmentMatrix matrix;
  matrix.offsets = {0};
  for (const FeatureSet::File& source : features.files) {
    const SegmentFile file(source);
    if (matrix.width != 0 && file.width() != matrix.width) {
      throw InputError(
          "{} has features of width {}, and {} of width {}. The shape must be [segments, width].",
          source.path.string(), file.width(), features.files[0].path.string(), matrix.width);
    }
    matrix.width = file.width();
    matrix.offsets.push_back(matrix.offsets.back() + file.segments());
  }
  require_memory_for_training(matrix.offsets.back(), matrix.width);
  const auto bytes = static_cast<size_t>(matrix.offsets.back() * matrix.width) * sizeof(float);
  matrix.values.reset(static_cast<float*>(allocate_block(bytes)), std::free);
  parallel_for(std::ssize(features.files), [&](int64_t track) {
    const auto size =
        static_cast<size_t>(matrix.segments(static_cast<size_t>(track)) * matrix.width);
    SegmentFile(features.files[track])
        .read({matrix.values.get() + matrix.offsets[track] * matrix.width, size});
  });
  return matrix;
}

}  // namespace mgc
