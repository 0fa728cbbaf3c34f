#pragma once

// Pooling as the rows appear, so that they need not be held or stored.

#include <ATen/core/Tensor.h>

#include "mgc/core/moments.h"
#include "mgc/features/extractor.h"
#include "mgc/features/source.h"

namespace mgc {

/// Cuts one track's rows into pieces, and takes each column's mean and standard deviation in each.
/// With fewer rows than pieces, rows repeat.
class Pooler {
 public:
  Pooler(MatrixSize size, int64_t pieces) : size_(size), pieces_(pieces) {}

  /// The next rows, which stay on their device. On the CPU they are float32.
  void add(const at::Tensor& rows);

  [[nodiscard]] int64_t rows_added() const { return added_; }

  /// [pieces, 2, width], once all rows are added.
  [[nodiscard]] std::vector<float> finish();

 private:
  void add_to_piece(const at::Tensor& rows);
  void end_piece();

  MatrixSize size_;
  int64_t pieces_;
  int64_t added_ = 0;
  int64_t piece_ = 0;
  // On the CPU: the present piece, and the finished ones.
  std::vector<Moments> columns_;
  std::vector<float> pooled_;
  // On another device: for each piece, the sums of 1, x and x².
  at::Tensor sums_;
};

/// A layer, and a number of pieces.
using Pooling = std::pair<Layer, int64_t>;
using PooledTrack = std::map<Pooling, std::vector<float>>;

/// Loads the extractor and pools the sources in one pass. `take` gets each one's position among
/// them, from one thread at a time.
void pool_tracks(Extractor& extractor, std::span<const Extractor::Source> sources,
                 const std::set<Pooling>& poolings,
                 const std::function<void(size_t, PooledTrack)>& take);

}  // namespace mgc
