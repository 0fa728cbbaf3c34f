#pragma once

// One head fills a small part of a GPU, and launching its operations takes longer than computing
// them. So heads of one shape take their steps as one batched model: a stack.

#include "classifiers/training/learner.h"
#include "mgc/nn/adam.h"

namespace mgc {

/// A head's steps on the full batches of one epoch. All its tensors are on one GPU.
struct Steps {
  const Learner& learner;
  const nn::Adam& optimiser;
  Random& random;
  double smoothing = 0;
  SegmentReader::Batches batches;
  /// Of all their rows.
  at::Tensor targets;
  /// Gains the loss of every row.
  at::Tensor total_loss;
};

/// Takes the steps of all these heads, in as few stacks as their shapes allow. A head's result does
/// not depend on the others.
void step_in_stacks(std::span<const Steps* const> heads);

}  // namespace mgc
