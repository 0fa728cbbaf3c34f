#include "mgc/eval/validation.h"

#include "mgc/eval/ranking.h"

namespace mgc {

ValidationScores ValidationScores::of(const FoldOutcome& outcome) {
  ValidationScores scores;
  for (size_t rule = 0; rule < all_rules().size(); ++rule)
    scores.accuracy[all_rules()[rule].name] =
        outcome.mean_of([&](auto& track) { return track.is_right(rule); });
  scores.own_probability =
      outcome.mean_of([](auto& track) { return track.probabilities[track.labels.front()]; });
  if (outcome.task == Task::tagging) {
    if (const TagRanking ranking(outcome); !ranking.by_tag.empty())
      scores.roc_auc = ranking.mean.roc_auc;
  }
  return scores;
}

}  // namespace mgc
