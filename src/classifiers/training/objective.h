#pragma once

#include <ATen/ATen.h>

#include "mgc/nn/softmax.h"

namespace mgc {

/// What a network's logits mean. `targets` are those of Examples.
struct Objective {
  /// A sigmoid for each class, or else one softmax.
  bool multi_label = false;
  bool double_softmax = false;

  /// The mean over the rows.
  [[nodiscard]] at::Tensor loss(const at::Tensor& logits, const at::Tensor& targets,
                                double smoothing = 0) const {
    if (multi_label) return at::binary_cross_entropy_with_logits(logits, targets) * logits.size(1);
    return nn::cross_entropy(double_softmax ? logits.softmax(1) : logits, targets, smoothing);
  }

  /// What the functions below take: log probabilities, or for multi-label the logits themselves.
  [[nodiscard]] at::Tensor scores(const at::Tensor& logits) const {
    return multi_label ? logits : nn::log_softmax(logits);
  }

  [[nodiscard]] at::Tensor probabilities(const at::Tensor& scores) const {
    return multi_label ? scores.sigmoid_() : scores.exp_();
  }

  [[nodiscard]] double validation_loss(const at::Tensor& scores, const at::Tensor& targets) const {
    if (multi_label) return loss(scores, targets).item<double>();
    const at::Tensor scored = double_softmax ? nn::log_softmax(scores.exp()) : scores;
    return -scored.gather(1, targets.unsqueeze(1)).mean(at::kDouble).item<double>();
  }

  /// The share of rows whose first class is one of their own.
  [[nodiscard]] double accuracy(const at::Tensor& scores, const at::Tensor& targets) const {
    const at::Tensor first = scores.argmax(1);
    return (multi_label ? targets.gather(1, first.unsqueeze(1)) : first.eq(targets))
        .mean(at::kDouble)
        .item<double>();
  }
};

}  // namespace mgc
