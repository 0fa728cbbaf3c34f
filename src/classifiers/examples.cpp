#include "classifiers/examples.h"

#include <ATen/ATen.h>

#include "mgc/nn/tensors.h"

namespace mgc {

at::Tensor as_tensor(const SegmentMatrix& features) {
  return at::from_blob(features.values.get(), {features.rows(), features.width}, at::kFloat);
}

std::vector<int64_t> rows_of(const SegmentMatrix& features, const std::vector<size_t>& tracks) {
  std::vector<int64_t> rows;
  for (const size_t track : tracks) {
    for (int64_t row = features.offsets[track]; row < features.offsets[track + 1]; ++row)
      rows.push_back(row);
  }
  return rows;
}

std::vector<float> to_vector(const at::Tensor& tensor) {
  const at::Tensor on_cpu = tensor.to(at::kCPU, at::kFloat).contiguous();
  const std::span<const float> values = nn::values_of(on_cpu);
  return {values.begin(), values.end()};
}

StoredTensor to_stored(const at::Tensor& tensor) {
  return {tensor.sizes().vec(), to_vector(tensor)};
}

Examples::Examples(const SegmentMatrix& features, const std::vector<LabelledTrack>& tracks,
                   const TrainingTask& task)
    : by_track_(task.multi_label ? at::zeros({std::ssize(tracks), task.classes}, at::kFloat)
                                 : at::empty({std::ssize(tracks)}, at::kLong)) {
  int64_t owner = 0;
  for (const auto& [track, labels] : tracks) {
    for (int64_t row = features.offsets[track]; row < features.offsets[track + 1]; ++row)
      examples_.push_back({row, owner});
    for (const int label : labels) {
      if (task.multi_label) {
        by_track_.mutable_data_ptr<float>()[owner * task.classes + label] = 1;
      } else {
        by_track_.mutable_data_ptr<int64_t>()[owner] = label;
      }
    }
    ++owner;
  }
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
