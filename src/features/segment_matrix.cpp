#include <cmath>
#include <cstdlib>

#include "features/segment_file.h"
#include "mgc/core/memory.h"
#include "mgc/core/moments.h"
#include "mgc/core/parallel.h"

namespace mgc {
namespace {

// Fills `row` with the mean of each column and, if it has room, the standard deviations.
void pool_track(const SegmentFile& file, std::span<float> row) {
  const auto width = static_cast<size_t>(file.width());
  std::vector<float> values(static_cast<size_t>(file.segments()) * width);
  file.read(values);
  std::vector<Moments> columns(width);
  for (auto value = values.begin(); value != values.end();) {
    for (Moments& column : columns) column.add(*value++);
  }
  for (size_t column = 0; column < width; ++column) {
    row[column] = static_cast<float>(columns[column].mean());
    if (row.size() > width)
      row[width + column] = static_cast<float>(std::sqrt(columns[column].variance()));
  }
}

}  // namespace

void SegmentMatrix::allocate() {
  values.reset(static_cast<float*>(allocate_block(MatrixSize{rows(), width}.bytes())), std::free);
}

MatrixSize MatrixSize::pooled(Pool pool, size_t tracks) const {
  if (pool == Pool::none) return *this;
  return {static_cast<int64_t>(tracks), pool == Pool::meanstd ? 2 * width : width};
}

SegmentMatrix load_segments(const FeatureSet& features, Pool pool,
                            const std::function<void(MatrixSize)>& check) {
  if (features.table && pool != Pool::none)
    throw InputError(
        "--pool reduces a track's segments, and each row of a table is a track already.");
  SegmentMatrix matrix = features.table.value_or(SegmentMatrix());
  for (const FeatureSet::File& source : features.files) {
    const SegmentFile file(source);
    if (matrix.width != 0 && file.width() != matrix.width) {
      throw InputError(
          "{} has features of width {}, and {} of width {}. The shape must be [segments, width].",
          source.path.string(), file.width(), features.files[0].path.string(), matrix.width);
    }
    matrix.width = file.width();
    matrix.offsets.push_back(matrix.rows() + (pool == Pool::none ? file.segments() : 1));
  }
  const int64_t stored_width = matrix.width;
  if (pool == Pool::meanstd) matrix.width *= 2;
  if (check) check({matrix.rows(), matrix.width});
  if (features.table) return matrix;
  matrix.allocate();
  parallel_for(std::ssize(features.files), [&](int64_t track) {
    const SegmentFile file(features.files[track]);
    if (file.width() != stored_width)
      throw InputError("{} changed while mgc was running.", features.files[track].path.string());
    const std::span<float> rows = matrix.values_of(static_cast<size_t>(track));
    pool == Pool::none ? file.read(rows) : pool_track(file, rows);
  });
  return matrix;
}

}  // namespace mgc
