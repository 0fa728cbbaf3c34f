#include "features/pooling.h"

#include <ATen/ATen.h>

#include <mutex>
#include <ranges>

#include "features/batches.h"
#include "mgc/core/finite.h"
#include "mgc/core/progress.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

using Poolers = std::map<Pooling, Pooler>;
using Counts = std::map<Layer, int64_t>;

// `rows` holds the number of rows to expect of each source, and is corrected. Returns nothing if a
// wrong one moved the pieces: a TorchScript model need not say how many it gives.
std::vector<Poolers> run_batch(const Extractor& extractor,
                               std::span<const Extractor::Source> sources,
                               const std::set<Pooling>& poolings, std::vector<Counts>& rows) {
  std::vector<Poolers> all(sources.size());
  std::vector<Extractor::Sink> sinks;
  for (Poolers& own : all) {
    for (const auto& [layer, pieces] : poolings) {
      const MatrixSize size{rows[sinks.size()].at(layer), extractor.facts().width_of(layer)};
      own.try_emplace({layer, pieces}, size, pieces);
    }
    sinks.emplace_back([&own](const Extractor::Piece& piece) {
      for (auto& [pooling, pooler] : own) {
        if (pooling.first == piece.layer) pooler.add(piece.segments);
      }
    });
  }
  extractor.extract_batch(sources, sinks);
  const std::vector<Counts> expected = rows;
  for (size_t index = 0; index < all.size(); ++index) {
    for (const auto& [pooling, pooler] : all[index]) {
      if (pooling.second > 1) rows[index][pooling.first] = pooler.rows_added();
    }
  }
  return rows == expected ? all : std::vector<Poolers>();
}

}  // namespace

void Pooler::add(const at::Tensor& rows) {
  const int64_t begin = std::exchange(added_, added_ + rows.size(0));
  for (;; end_piece()) {
    const int64_t first = piece_ * size_.rows / pieces_;
    const int64_t end = std::max((piece_ + 1) * size_.rows / pieces_, first + 1);
    const int64_t from = std::max<int64_t>(first - begin, 0);
    if (piece_ + 1 == pieces_) return add_to_piece(rows.slice(0, from));
    add_to_piece(rows.slice(0, from, end - begin));
    if (end > added_) return;
  }
}

void Pooler::add_to_piece(const at::Tensor& rows) {
  if (rows.is_cpu()) {
    columns_.resize(static_cast<size_t>(size_.width));
    return add_in_turn(nn::values_of(rows.contiguous()), columns_);
  }
  const at::Tensor x = rows.to(at::kDouble);
  if (!sums_.defined()) sums_ = x.new_zeros({pieces_, 3, size_.width});
  const at::Tensor own = sums_[piece_];
  own[0] += rows.size(0);
  own[1] += x.sum(0);
  own[2] += x.square().sum(0);
}

void Pooler::end_piece() {
  ++piece_;
  for (const Moments& column : columns_) pooled_.push_back(static_cast<float>(column.mean()));
  for (const Moments& column : columns_)
    pooled_.push_back(static_cast<float>(std::sqrt(column.variance())));
  columns_.clear();
}

std::vector<float> Pooler::finish() {
  end_piece();
  if (!sums_.defined()) return std::move(pooled_);
  const at::Tensor means = sums_.slice(1, 1) / sums_.slice(1, 0, 1);
  means.select(1, 1).sub_(means.select(1, 0).square()).clamp_min_(0).sqrt_();
  const at::Tensor here = nn::to_host(means.to(at::kFloat));
  return std::ranges::to<std::vector>(nn::values_of(here));
}

void pool_tracks(Extractor& extractor, std::span<const Extractor::Source> sources,
                 const std::set<Pooling>& poolings,
                 const std::function<void(size_t, PooledTrack)>& take) {
  const ExtractorFacts& facts = extractor.facts();
  Pass pass;
  std::ranges::unique_copy(poolings | std::views::keys, std::back_inserter(pass.layers));
  extractor.load(pass);
  int64_t samples = 0;
  for (const Extractor::Source& source : sources) samples += extractor.length_of(source);
  Progress progress("extracting", samples);
  std::mutex turn;
  for_each_batch(extractor, sources, [&](const std::vector<size_t>& positions) {
    std::vector<Extractor::Source> batch;
    std::vector<Counts> rows;
    for (const size_t position : positions) {
      batch.push_back(sources[position]);
      Counts& own = rows.emplace_back();
      for (const Layer layer : pass.layers)
        own[layer] = extractor.count_segments(sources[position], layer);
    }
    std::vector<Poolers> all = run_batch(extractor, batch, poolings, rows);
    if (all.empty()) all = run_batch(extractor, batch, poolings, rows);
    if (all.empty())
      throw InputError("{} gives another number of rows each time, so it has no --pieces.",
                       facts.model);
    for (const auto& [position, poolers] : std::views::zip(positions, all)) {
      PooledTrack track;
      for (auto& [pooling, pooler] : poolers) {
        track[pooling] = pooler.finish();
        if (!all_finite(track[pooling]))
          fail_not_finite(facts, pooling.first, sources[position].track);
      }
      progress.advance(extractor.length_of(sources[position]));
      const std::lock_guard lock(turn);
      take(position, std::move(track));
    }
  });
}

}  // namespace mgc
