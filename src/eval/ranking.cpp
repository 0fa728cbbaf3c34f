#include "mgc/eval/ranking.h"

#include <algorithm>
#include <ranges>

namespace mgc {

TagRanking::TagRanking(const FoldOutcome& fold) : shares(fold.tracks.size()) {
  struct Scored {
    float score;
    bool has_tag;
    size_t track;
  };
  const auto count = static_cast<double>(shares.size());
  for (int tag = 0; tag < std::ssize(fold.classes); ++tag) {
    std::vector<Scored> ranked;
    for (const FoldOutcome::TrackOutcome& track : fold.tracks)
      ranked.push_back(
          {track.probabilities[tag], std::ranges::binary_search(track.labels, tag), ranked.size()});
    const auto positives = static_cast<double>(std::ranges::count_if(ranked, &Scored::has_tag));
    const double negatives = count - positives;
    if (positives == 0 || negatives == 0) continue;
    std::ranges::sort(ranked, std::greater(), &Scored::score);

    Areas& areas = by_tag[tag];
    // The share of the other side that each track is ranked rightly against. A tie counts half.
    std::vector<double> placements(shares.size());
    double found = 0;
    double false_alarms = 0;
    const auto are_tied = [](const Scored& one, const Scored& next) {
      return one.score == next.score;
    };
    for (const auto& tied : ranked | std::views::chunk_by(are_tied)) {
      const auto hits = static_cast<double>(std::ranges::count_if(tied, &Scored::has_tag));
      const double misses = static_cast<double>(tied.size()) - hits;
      const double of_positive = 1 - (false_alarms + misses / 2) / negatives;
      for (const Scored& one : tied)
        placements[one.track] = one.has_tag ? of_positive : (found + hits / 2) / positives;
      found += hits;
      false_alarms += misses;
      areas.roc_auc += hits / positives * of_positive;
      areas.average_precision += hits / positives * found / (found + false_alarms);
    }
    for (const Scored& one : ranked)
      shares[one.track] += areas.roc_auc + (placements[one.track] - areas.roc_auc) * count /
                                               (one.has_tag ? positives : negatives);
  }
  const auto tags = static_cast<double>(std::max<size_t>(by_tag.size(), 1));
  for (const auto& [tag, areas] : by_tag)
    mean = {mean.roc_auc + areas.roc_auc / tags,
            mean.average_precision + areas.average_precision / tags};
  for (double& share : shares) share /= tags;
}

}  // namespace mgc
