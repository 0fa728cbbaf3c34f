#pragma once

#include "classifiers/training/stack.h"

namespace mgc {

/// A head's place among all that train on one GPU. Each has its own thread, for its shuffling,
/// validation, early stopping and checkpoint, and they meet once an epoch to take their steps.
class CohortMember {
 public:
  explicit CohortMember(at::Device device);
  ~CohortMember();
  CohortMember(const CohortMember&) = delete;
  CohortMember& operator=(const CohortMember&) = delete;

  /// Waits until every other member has called it too, or has left. It does not wait for the GPU.
  void take(const Steps& steps);

 private:
  struct Round;
  struct Cohort;
  static Cohort& cohort_on(at::Device device);

  at::Device device_;
  Cohort& cohort_;
};

}  // namespace mgc
