#include "classifiers/classical/estimator.h"

#include "mgc/core/parallel.h"

namespace mgc {

TrainingLog Estimator::fit(const SegmentMatrix& features, const TrainingTask& task) {
  classes_ = task.classes;
  const Examples examples(features, task.train, task);
  learn(SegmentReader(features)(examples.rows()), examples.targets(), task);
  return {};
}

std::vector<float> Estimator::predict(const SegmentMatrix& features,
                                      const std::vector<size_t>& tracks,
                                      bool /*is_test_fold*/) const {
  const std::vector<int64_t> rows = rows_of(features, tracks);
  const SegmentReader reader(features);
  std::vector<float> probabilities(rows.size() * static_cast<size_t>(classes_));
  parallel_pieces(std::ssize(rows), 192, [&](int64_t begin, int64_t end) {
    const at::Tensor piece = reader(std::span(rows).subspan(begin, end - begin));
    std::ranges::copy(to_vector(estimate(piece)), probabilities.begin() + begin * classes_);
  });
  return probabilities;
}

void Estimator::load(const StoredTensors& state, const HeadShape& shape) {
  classes_ = shape.classes;
  restore(state, shape.segment.width);
}

}  // namespace mgc
