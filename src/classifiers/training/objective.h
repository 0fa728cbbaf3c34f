#pragma once

#include <ATen/ATen.h>

#include "mgc/classifiers/classifier.h"
#include "mgc/nn/softmax.h"

namespace mgc {

/// What a task means for training: one softmax, or in tagging a sigmoid for each class.
struct Objective {
  Task task = Task::single_label;
  bool double_softmax = false;

  [[nodiscard]] bool is_tagging() const { return task == Task::tagging; }

  /// Classes as int64, [tracks]; or in tagging zeros and ones, [tracks, classes].
  [[nodiscard]] at::Tensor targets(const std::vector<LabelledTrack>& tracks, int classes) const {
    at::Tensor all = is_tagging() ? at::zeros({std::ssize(tracks), classes}, at::kFloat)
                                  : at::empty({std::ssize(tracks)}, at::kLong);
    for (int64_t row = 0; row < std::ssize(tracks); ++row) {
      for (const int label : tracks[row].labels) {
        if (is_tagging()) all.mutable_data_ptr<float>()[row * classes + label] = 1;
        if (!is_tagging()) all.mutable_data_ptr<int64_t>()[row] = label;
      }
    }
    return all;
  }

  /// The mean over the rows, or one for each head of a stack.
  [[nodiscard]] at::Tensor loss(const at::Tensor& logits, const at::Tensor& targets,
                                double smoothing = 0) const {
    if (!is_tagging())
      return nn::cross_entropy(double_softmax ? logits.softmax(-1) : logits, targets, smoothing);
    return at::binary_cross_entropy_with_logits(logits, targets, {}, {}, at::Reduction::None)
               .mean({-2, -1}) *
           logits.size(-1);
  }

  /// What the functions below take: log probabilities, or in tagging the logits themselves.
  [[nodiscard]] at::Tensor scores(const at::Tensor& logits) const {
    return is_tagging() ? logits : nn::log_softmax(logits);
  }

  [[nodiscard]] at::Tensor probabilities(const at::Tensor& scores) const {
    return is_tagging() ? scores.sigmoid_() : scores.exp_();
  }

  [[nodiscard]] at::Tensor validation_loss(const at::Tensor& scores,
                                           const at::Tensor& targets) const {
    if (is_tagging()) return loss(scores, targets).to(at::kDouble);
    const at::Tensor scored = double_softmax ? nn::log_softmax(scores.exp()) : scores;
    return -scored.gather(1, targets.unsqueeze(1)).mean(at::kDouble);
  }

  /// The share of rows whose first class is one of their own.
  [[nodiscard]] at::Tensor accuracy(const at::Tensor& scores, const at::Tensor& targets) const {
    const at::Tensor first = scores.argmax(1);
    return (is_tagging() ? targets.gather(1, first.unsqueeze(1)) : first.eq(targets))
        .mean(at::kDouble);
  }
};

}  // namespace mgc
