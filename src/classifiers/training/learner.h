#pragma once

#include "classifiers/network.h"
#include "classifiers/training/objective.h"

namespace mgc {

/// A network with what it minimises.
struct Learner {
  std::unique_ptr<Network> network;
  Objective objective;
  /// See Solver.
  double alpha = 0;
  int64_t classes = 0;
  at::Device device = at::kCPU;
  /// If not 0, segments are large, and are scored in turn in batches of this size.
  int64_t clips_at_once = 0;

  /// Adds the weights' penalty to the mean loss of this many segments, or those of a whole stack.
  [[nodiscard]] at::Tensor with_penalty(at::Tensor loss, int64_t segments,
                                        const StackOf& stack_of = std::identity()) const;
  /// [segments, classes]; see Objective::scores.
  [[nodiscard]] at::Tensor score(const SegmentReader& reader, std::span<const int64_t> rows) const;
};

TrainingLog fit_with_adam(const Learner& learner, const SegmentMatrix& features,
                          const TrainingTask& task, const Solver& solver, Random& random);

}  // namespace mgc
