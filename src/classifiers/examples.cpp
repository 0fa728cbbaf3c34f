#include "classifiers/examples.h"

#include <ATen/ATen.h>

#include "classifiers/training/objective.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/nn/tensors.h"

namespace mgc {

std::vector<int64_t> rows_of(const SegmentMatrix& features, const std::vector<size_t>& tracks) {
  std::vector<int64_t> rows;
  for (const size_t track : tracks) {
    for (int64_t segment = 0, count = features.segments(track); segment < count; ++segment)
      rows.push_back(features.first_row(track, segment));
  }
  return rows;
}

SegmentReader::SegmentReader(const SegmentMatrix& features, at::Device device)
    : features_(features), device_(device) {
  if (features.on_device) {
    plain_ = *features.on_device;
  } else if (features.is_plain()) {
    plain_ = at::from_blob(features.values.get(), {features.rows(), features.width}, at::kFloat);
  }
}

void SegmentReader::move_to_device() {
  if (!plain_.defined() || plain_.device() == device_) return;
  const at::Tensor moved = nn::to_device_if_room(plain_, device_, at::kFloat);
  if (moved.defined()) plain_ = moved;
  if (!moved.defined())
    log_info("the features do not fit on the GPU, so batches are sent to it one by one");
}

at::Tensor SegmentReader::operator()(std::span<const int64_t> rows) const {
  if (plain_.defined()) return nn::to_device(nn::gather_rows(plain_, rows), device_).to(at::kFloat);
  const int64_t size = features_.window.length * features_.width;
  const at::Tensor segments = nn::new_matrix(std::ssize(rows), size);
  auto* values = segments.mutable_data_ptr<float>();
  if (features_.announce) std::ranges::for_each(rows, std::cref(features_.announce));
  parallel_pieces(std::ssize(rows), 128, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      features_.read(rows[index], {values + index * size, static_cast<size_t>(size)});
  });
  return nn::to_device(segments, device_);
}

SegmentReader::Batches SegmentReader::batches(std::span<const int64_t> rows, int64_t size) const {
  Batches all{std::ssize(rows) / size,
              {size, features_.window.length * features_.width},
              at::kFloat,
              [=, this](int64_t index, at::Tensor& to) {
                to.copy_((*this)(rows.subspan(index * size, size)));
              }};
  if (!plain_.defined() || plain_.device() != device_) return all;
  all.type = plain_.scalar_type();
  all.read = [size, this, there = nn::to_device(nn::view_of(rows), device_)](int64_t index,
                                                                             at::Tensor& to) {
    at::index_select_out(to, plain_, 0, there.narrow(0, index * size, size));
  };
  return all;
}

Examples::Examples(const SegmentMatrix& features, const std::vector<LabelledTrack>& tracks,
                   const TrainingTask& task)
    : by_track_(Objective{task.kind}.targets(tracks, task.classes)) {
  for (int64_t owner = 0; owner < std::ssize(tracks); ++owner) {
    for (const int64_t row : rows_of(features, {tracks[owner].track}))
      examples_.push_back({row, owner});
  }
}

Examples Examples::first(int64_t count) const {
  Examples some = *this;
  some.examples_.resize(static_cast<size_t>(std::min(count, size())));
  return some;
}

std::vector<int64_t> Examples::rows() const {
  std::vector<int64_t> rows(examples_.size());
  std::ranges::transform(examples_, rows.begin(), &Example::row);
  return rows;
}

at::Tensor Examples::targets() const {
  const at::Tensor owners = at::empty({std::ssize(examples_)}, at::kLong);
  std::ranges::transform(examples_, owners.mutable_data_ptr<int64_t>(), &Example::owner);
  return by_track_.index_select(0, owners);
}

}  // namespace mgc
