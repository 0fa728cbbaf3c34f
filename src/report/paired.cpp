#include "report/paired.h"

#include <fmt/ranges.h>

#include "mgc/core/disjoint_sets.h"
#include "mgc/core/hash.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "report/trust.h"

namespace mgc {
namespace {

double share_of(const TrackHits& track) {
  return track.hits.sum / track.hits.weight;
}

// Nothing if they were tested on the same tracks with the same labels.
std::optional<std::string> difference_in_tracks(const Contender& first, const Contender& second) {
  for (const auto& [one, other] : {std::pair{&first, &second}, {&second, &first}}) {
    for (const auto& [id, track] : one->hits) {
      const auto found = other->hits.find(id);
      if (found == other->hits.end())
        return fmt::format("{} is tested in {}, and not in {}", id, one->title, other->title);
      if (found->second.label != track.label &&
          name_key(found->second.label) != name_key(track.label))
        return fmt::format("{} is {} in {}, and {} in {}", id, track.label, one->title,
                           found->second.label, other->title);
    }
  }
  return std::nullopt;
}

// On one split, a head that stops early holds out some of the tracks that another trains on.
bool train_alike(const FoldResult& first, const FoldResult& second, bool on_one_split) {
  return (first.untested.empty() || second.untested.empty() || first.untested == second.untested) &&
         first.train_tracks + first.validation_tracks ==
             second.train_tracks + second.validation_tracks &&
         (on_one_split ||
          (first.train_tracks == second.train_tracks && first.held_back == second.held_back));
}

// A model that was trained on more tracks, or on easier ones, wins by that alone.
std::optional<std::string> difference_in_folds(const Contender& first, const Contender& second) {
  const auto is_alike = [&](const auto& one, const auto& other) {
    return one.first == other.first &&
           train_alike(one.second, other.second, first.split == second.split);
  };
  if (first.split.empty() || second.split.empty() ||
      std::ranges::equal(first.folds, second.folds, is_alike))
    return std::nullopt;
  const auto describe = [](const Contender& one) {
    std::set<size_t> sizes;
    for (const auto& [tested, fold] : one.folds) sizes.insert(fold.train_tracks);
    return fmt::format("{} has the split {} with seed {} ({} of {} training tracks)", one.title,
                       one.split, fmt::join(one.seeds, ", "), count_of(one.folds.size(), "fold"),
                       span_of(sizes));
  };
  const bool look_alike = first.split == second.split && first.seeds == second.seeds;
  return fmt::format(
      "{}, and {}{}", describe(first), describe(second),
      look_alike ? ", with other tracks in them, as other data or --groups gives" : "");
}

// Tracks count as related if either run knows that they are.
std::vector<Tally> differences_by_group(const Contender& first, const Contender& second) {
  DisjointSets sets(first.hits.size());
  for (const TrackGroups* groups : {&first.groups, &second.groups}) {
    std::unordered_map<size_t, size_t> members;
    for (size_t index = 0; const auto& [id, track] : first.hits) {
      if (const auto group = groups->find(id); group != groups->end())
        sets.join(index, members.try_emplace(group->second, index).first->second);
      ++index;
    }
  }
  std::vector<Tally> tallies(first.hits.size());
  auto theirs = second.hits.begin();
  for (size_t index = 0; const auto& [id, track] : first.hits) {
    Tally& tally = tallies[sets.find(index++)];
    tally = {tally.sum + share_of(track) - share_of((theirs++)->second), tally.weight + 1};
  }
  std::erase(tallies, Tally());
  return tallies;
}

}  // namespace

Contender::Contender(const Report& report, const ReportRow& row)
    : row(&row),
      title(report.title_of(row)),
      hits(read_hits(report.folder(), report.results(), row.entries, report.rule())),
      groups(read_groups(report.folder() / row.entries[0]->run)),
      split(row.entries[0]->experiment.protocol.split) {
  std::map<std::tuple<uint64_t, int, int>, std::string> tested;
  for (const auto& [id, track] : hits) {
    score += share_of(track) / static_cast<double>(hits.size());
    for (const auto& fold : track.folds) tested[fold] += id + '\n';
  }
  for (const Result* entry : row.entries) {
    const uint64_t seed = entry->experiment.protocol.seed;
    seeds.insert(seed);
    for (const FoldResult& fold : entry->folds)
      folds[hash_text(tested[{seed, fold.repeat, fold.number}])] = fold;
  }
}

Pairs find_pairs(const std::vector<Contender>& contenders, bool different_folds) {
  Pairs pairs;
  for (auto first = contenders.begin(); first != contenders.end(); ++first) {
    for (auto second = first + 1; second != contenders.end(); ++second) {
      if (first->side != 0 && first->side == second->side) continue;
      if (const auto tracks = difference_in_tracks(*first, *second)) {
        pairs.obstacle = fmt::format("the same test tracks with the same labels, but {}.", *tracks);
      } else if (are_ranked_by_auc(first->row->entries) !=
                 are_ranked_by_auc(second->row->entries)) {
        pairs.obstacle = fmt::format("the same measure, but only one of {} and {} has ROC-AUC.",
                                     first->title, second->title);
      } else if (const auto folds = difference_in_folds(*first, *second);
                 folds && !different_folds) {
        pairs.obstacle = fmt::format(
            "the same folds, but {}. A difference may come from that alone. To test it anyway, "
            "give --different-folds.",
            *folds);
      } else {
        pairs.comparable.emplace_back(&*first, &*second);
      }
    }
  }
  return pairs;
}

std::vector<PairedTest> test_pairs(const std::vector<Pair>& pairs, bool with_best_only) {
  std::vector<double> p_values(pairs.size());
  parallel_for(std::ssize(pairs), [&](int64_t index) {
    p_values[index] =
        paired_p_value(differences_by_group(*pairs[index].first, *pairs[index].second));
  });
  // The best row was picked after a look at all, so all pairs count even where few are listed.
  const std::vector<double> corrected = correct_p_values(p_values);
  std::set<const Contender*> beaten;
  std::vector<PairedTest> tests;
  for (size_t index = 0; index < pairs.size(); ++index) {
    const auto [first, second] = pairs[index];
    if (with_best_only && beaten.contains(first)) continue;
    beaten.insert(second);
    const std::vector<Tally> differences = differences_by_group(*first, *second);
    tests.push_back({first->row, second->row, first->score, second->score,
                     paired_interval(differences), first->hits.size(), differences.size(),
                     !difference_in_folds(*first, *second), p_values[index], corrected[index]});
  }
  return tests;
}

std::string format_p(double p, int decimals) {
  const double least = std::pow(10, -decimals);
  return fmt::format("{}{:.{}f}", p < least ? "< " : "", std::max(p, least), decimals);
}

}  // namespace mgc
