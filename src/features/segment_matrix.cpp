#include "mgc/features/segment_matrix.h"

#include <algorithm>
#include <cstdlib>

#include "mgc/core/memory.h"
#include "mgc/core/parallel.h"
#include "mgc/nn/dense.h"
#include "mgc/nn/tensors.h"

namespace mgc {

void SegmentMatrix::allocate() {
  values.reset(static_cast<float*>(allocate_block(MatrixSize{rows(), width}.bytes())), std::free);
}

void SegmentMatrix::quantise(std::span<const size_t> tracks) {
  const auto bytes = nn::QuantisedRows::with_room(rows(), width);
  if (!bytes.words.defined()) return;
  parallel_for(std::ssize(tracks), [&](int64_t index) {
    std::vector<float> room;
    if (rows_of(tracks[index]) > 0)
      bytes.put(offsets[tracks[index]], nn::view_of(values_of(tracks[index], room), width));
  });
  quantised = std::make_shared<nn::QuantisedRows>(bytes);
}

int64_t SegmentMatrix::segments(size_t track) const {
  if (rows_of(track) == 0 || whole_tracks) return std::min<int64_t>(rows_of(track), 1);
  // A remainder of a tenth of a hop is not worth a window.
  return 1 + divide_up(rows_of(track) - window.length - window.hop / 10, window.hop);
}

int64_t SegmentMatrix::first_row(size_t track, int64_t segment) const {
  if (window.hop == 1 || segment == 0) return offsets[track] + segment;
  return offsets[track] + (rows_of(track) - window.length) * segment / (segments(track) - 1);
}

std::span<const float> SegmentMatrix::values_of(size_t track, std::vector<float>& room) const {
  if (offsets[track] < first_fetched) return values_of(track);
  room.resize(static_cast<size_t>(rows_of(track) * width));
  fetch(offsets[track], room);
  return room;
}

void SegmentMatrix::read(int64_t row, std::span<float> rows) const {
  if (row >= first_fetched) return fetch(row, rows);
  std::copy_n(values.get() + row * width, rows.size(), rows.begin());
}

SegmentMatrix matrix_of_rows(std::vector<float> values, size_t rows) {
  const auto held = std::make_shared<std::vector<float>>(std::move(values));
  SegmentMatrix matrix{{held, held->data()},
                       static_cast<int64_t>(held->size() / rows),
                       std::vector<int64_t>(rows + 1)};
  std::iota(matrix.offsets.begin(), matrix.offsets.end(), 0);
  return matrix;
}

}  // namespace mgc
