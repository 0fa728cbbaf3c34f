#pragma once

#include "mgc/classifiers/classifier.h"

namespace mgc {

/// (x - shift) × factor for each column, after a missing value has become the mean. All of that
/// comes from the training tracks.
class Scaler {
 public:
  /// With `standardise`, a column that is constant there becomes 0, and one that holds only 0 and
  /// 1 is left as it is: a rare category would otherwise dwarf every distance.
  Scaler(const SegmentMatrix& features, const std::vector<LabelledTrack>& training,
         bool standardise);

  /// A matrix of just these tracks.
  [[nodiscard]] SegmentMatrix operator()(const SegmentMatrix& features,
                                         const std::vector<size_t>& tracks) const;
  [[nodiscard]] StoredTensors state() const;

 private:
  std::vector<float> mean_;
  std::vector<float> shift_;
  std::vector<float> factor_;
};

}  // namespace mgc
