#pragma once

#include <functional>
#include <limits>
#include <memory>

#include "mgc/audio/windows.h"
#include "mgc/features/form.h"

namespace at {
class Tensor;
}

namespace mgc {

namespace nn {
struct QuantisedRows;
}

struct MatrixSize {
  int64_t rows = 0;
  int64_t width = 0;

  [[nodiscard]] uint64_t bytes() const {
    return static_cast<uint64_t>(rows * width) * sizeof(float);
  }
};

/// A feature set as a head reads it: all tracks' rows, one after another. A segment is one row, a
/// window of rows or a whole track, and is known by its first row.
struct SegmentMatrix {
  std::shared_ptr<float> values;
  int64_t width = 0;
  /// Track t has the rows from offsets[t] up to offsets[t + 1].
  std::vector<int64_t> offsets{0};
  /// No track with rows is shorter than one window.
  Framing window;
  bool whole_tracks = false;
  /// With the widths of the parts as they are here.
  FeatureForm form;
  /// The rows from this one on are not in `values`, and come from `fetch`.
  int64_t first_fetched = std::numeric_limits<int64_t>::max();
  std::function<void(int64_t row, std::span<float> rows)> fetch;
  /// If there is one, it is told of each segment of a batch before any is read, so that a disk can
  /// look for them all at once.
  std::function<void(int64_t first_row)> announce;
  /// All the rows in a GPU's memory, in any floating type, for a head that trains there.
  std::shared_ptr<at::Tensor> on_device;
  /// The same in bytes, for a head that trains on the CPU under `fast`. It changes no result.
  std::shared_ptr<const nn::QuantisedRows> quantised;

  /// Makes room for the rows that `offsets` and `width` call for.
  void allocate();
  /// Sets `quantised`, which then serves these tracks alone.
  void quantise(std::span<const size_t> tracks);
  [[nodiscard]] int64_t rows() const { return offsets.back(); }
  [[nodiscard]] int64_t rows_of(size_t track) const { return offsets[track + 1] - offsets[track]; }
  /// Whether each segment is a row of `values`.
  [[nodiscard]] bool is_plain() const { return !fetch && window.length == 1; }

  /// Windows are spread evenly from a track's start to its end, about a hop apart.
  [[nodiscard]] int64_t segments(size_t track) const;
  [[nodiscard]] int64_t first_row(size_t track, int64_t segment) const;

  /// For a track that is in `values`.
  [[nodiscard]] std::span<float> values_of(size_t track) const {
    return {values.get() + offsets[track] * width, static_cast<size_t>(rows_of(track) * width)};
  }
  /// For any track. It may be put in `room`.
  [[nodiscard]] std::span<const float> values_of(size_t track, std::vector<float>& room) const;
  /// Fills `rows` with rows of one track, from `row` on. Threads may share the call.
  void read(int64_t row, std::span<float> rows) const;
};

/// A table: each of `rows` is a track.
SegmentMatrix matrix_of_rows(std::vector<float> values, size_t rows);

}  // namespace mgc
