#include "mgc/eval/evaluation.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "mgc/eval/ranking.h"

namespace mgc {
namespace {

// A guess is right if it is any of the track's genres. A wrong one counts against the first.
int truth_for(int guess, const std::vector<int>& labels) {
  return std::ranges::binary_search(labels, guess) ? guess : labels.front();
}

// scikit-learn's label ranking average precision, in which a tie counts as a loss.
double ranking_precision(const std::vector<int>& labels, std::span<const double> scores) {
  if (labels.empty()) return 1;
  double sum = 0;
  for (const int label : labels) {
    const auto own =
        std::ranges::count_if(labels, [&](int other) { return scores[other] >= scores[label]; });
    const auto all =
        std::ranges::count_if(scores, [&](double score) { return score >= scores[label]; });
    sum += static_cast<double>(own) / static_cast<double>(all);
  }
  return sum / static_cast<double>(labels.size());
}

// Accuracy and its kin say nothing of a track that has no tag.
auto with_a_genre(const FoldOutcome& fold) {
  return fold.tracks | std::views::filter([](auto& track) { return !track.labels.empty(); });
}

std::string join_names(const std::vector<int>& labels, const std::vector<std::string>& classes) {
  std::string names;
  for (const int label : labels) names += (names.empty() ? "" : ";") + classes[label];
  return names;
}

}  // namespace

void FoldOutcome::add(std::string id, std::vector<int> labels, const Ballot& ballot) {
  TrackOutcome& track = tracks.emplace_back(TrackOutcome{std::move(id), std::move(labels)});
  for (const Rule& rule : all_rules())
    track.votes.push_back(
        {ballot.winner(rule.name),
         track.labels.empty() ? Standing() : ballot.standing(rule.name, track.labels)});
  for (int guess = 0; const double count : ballot.totals("majority")) {
    if (count > 0 && !track.labels.empty())
      segments.add(truth_for(guess, track.labels), guess, static_cast<int64_t>(count));
    ++guess;
  }
  track.probabilities = ballot.means();
  if (task == Task::single_label) return;
  track.chosen = ballot.likely_classes();
  track.ranking_precision = ranking_precision(track.labels, ballot.totals("sum"));
}

double FoldOutcome::mean_of(const std::function<double(const TrackOutcome&)>& figure) const {
  double sum = 0;
  double count = 0;
  for (const TrackOutcome& track : with_a_genre(*this)) {
    sum += figure(track);
    ++count;
  }
  return sum / std::max(count, 1.0);
}

Evaluation::Evaluation(std::vector<FoldOutcome> folds, std::string layer, bool has_segments)
    : folds_(std::move(folds)), layer_(std::move(layer)), has_segments_(has_segments) {
  std::set<std::string> names;
  for (const FoldOutcome& fold : folds_) names.insert(fold.classes.begin(), fold.classes.end());
  classes_.assign(names.begin(), names.end());
  for (const FoldOutcome& fold : folds_) {
    std::vector<int>& positions = positions_.emplace_back();
    for (const std::string& name : fold.classes)
      positions.push_back(
          static_cast<int>(std::ranges::lower_bound(classes_, name) - classes_.begin()));
  }
}

Scores Evaluation::score_segments() const {
  std::vector<Confusion> confusions(folds_.size());
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    for (const auto& [cell, count] : folds_[fold].segments.cells)
      confusions[fold].add(positions_[fold][cell.first], positions_[fold][cell.second], count);
  }
  return Scores::of(confusions, classes_);
}

Scores Evaluation::score_tracks(std::optional<size_t> rule, const TrackGroups& groups) const {
  std::vector<Confusion> confusions(folds_.size());
  GroupTallies hits(groups);
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    const size_t vote = rule.value_or(folds_[fold].chosen_rule.value_or(0));
    const auto count = static_cast<double>(std::ranges::distance(with_a_genre(folds_[fold])));
    for (const FoldOutcome::TrackOutcome& track : with_a_genre(folds_[fold])) {
      const int guess = track.votes[vote].winner;
      confusions[fold].add(positions_[fold][truth_for(guess, track.labels)],
                           positions_[fold][guess]);
      // As in the mean, each fold weighs the same.
      hits.add(track.id, track.is_right(vote) ? 1 : 0, 1 / count);
    }
  }
  Scores scores = Scores::of(confusions, classes_);
  if (!hits.tallies().empty()) scores.accuracy.interval = bootstrap_interval(hits.tallies());
  return scores;
}

Figures::Baseline Evaluation::majority_baseline() const {
  std::vector counts(folds_.size(), std::vector<double>(classes_.size()));
  std::vector<double> totals(classes_.size());
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    for (const FoldOutcome::TrackOutcome& track : folds_[fold].tracks) {
      for (const int label : track.labels) {
        ++counts[fold][positions_[fold][label]];
        ++totals[positions_[fold][label]];
      }
    }
  }
  const auto commonest = static_cast<size_t>(std::ranges::max_element(totals) - totals.begin());
  std::vector<double> shares(folds_.size());
  for (size_t fold = 0; fold < folds_.size(); ++fold)
    shares[fold] = counts[fold][commonest] / static_cast<double>(folds_[fold].tracks.size());
  return {classes_[commonest], summarise(shares)};
}

std::map<std::string, Summary> Evaluation::top_k(size_t rule) const {
  std::map<std::string, Summary> by_k;
  for (int k = 1; k <= largest_top_k; ++k) {
    std::vector<double> shares;
    for (const FoldOutcome& fold : folds_) {
      // Top-1 is the accuracy, however its ties fell.
      shares.push_back(fold.mean_of([&](const FoldOutcome::TrackOutcome& track) {
        return k > 1 ? track.votes[rule].standing.chance_in_top(k) : track.is_right(rule) ? 1 : 0;
      }));
    }
    by_k[std::to_string(k)] = summarise(shares);
  }
  return by_k;
}

TagScores Evaluation::score_tags(const TrackGroups& groups) const {
  std::vector<std::vector<TaggedTrack>> sets(folds_.size());
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    const auto among_all = [&](std::vector<int> labels) {
      for (int& label : labels) label = positions_[fold][label];
      return labels;
    };
    for (const FoldOutcome::TrackOutcome& track : folds_[fold].tracks)
      sets[fold].push_back(
          {among_all(track.labels), among_all(track.chosen), track.ranking_precision});
  }
  TagScores scores = TagScores::of(sets, classes_);

  std::vector<TagRanking::Areas> by_fold;
  std::map<std::string, std::vector<TagRanking::Areas>> by_tag;
  GroupTallies shares(groups);
  for (const FoldOutcome& fold : folds_) {
    const TagRanking ranking(fold);
    if (ranking.by_tag.empty()) continue;
    by_fold.push_back(ranking.mean);
    for (const auto& [tag, areas] : ranking.by_tag) by_tag[fold.classes[tag]].push_back(areas);
    for (const auto& [track, share] : std::views::zip(fold.tracks, ranking.shares))
      shares.add(track.id, share, 1 / static_cast<double>(fold.tracks.size()));
  }
  if (by_fold.empty()) return scores;
  const auto over = [](const std::vector<TagRanking::Areas>& all,
                       double TagRanking::Areas::* area) {
    return summarise(all | std::views::transform(area) | std::ranges::to<std::vector>());
  };
  for (const auto& [tag, all] : by_tag) {
    scores.per_genre[tag].roc_auc = over(all, &TagRanking::Areas::roc_auc).mean;
    scores.per_genre[tag].average_precision = over(all, &TagRanking::Areas::average_precision).mean;
  }
  const auto [low, high] = bootstrap_interval(shares.tallies());
  scores.roc_auc.emplace(over(by_fold, &TagRanking::Areas::roc_auc)).interval = {
      std::max(low, 0.0), std::min(high, 1.0)};
  scores.average_precision = over(by_fold, &TagRanking::Areas::average_precision);
  return scores;
}

Figures Evaluation::figures(const std::vector<Rule>& rules, const TrackGroups& groups) const {
  Figures figures{.classes = classes_, .majority_baseline = majority_baseline()};
  if (has_segments_) figures.segment = score_segments();
  for (const Rule& rule : rules) {
    figures.track[rule.name] = score_tracks(position_of_rule(rule.name), groups);
    figures.top_k[rule.name] = top_k(position_of_rule(rule.name));
  }
  if (folds_.front().chosen_rule) figures.track["selected"] = score_tracks(std::nullopt, groups);
  if (is_tagging()) figures.tagging = score_tags(groups);
  return figures;
}

void Evaluation::add_predictions(std::string& csv, const std::vector<Rule>& rules,
                                 const std::string& condition, bool with_probabilities) const {
  Row header{"track", "label", "layer", "repeat", "fold"};
  for (const Rule& rule : rules) header.push_back(rule.name);
  if (is_tagging()) header.emplace_back("genres");
  if (with_probabilities) header.append_range(classes_ | std::views::transform(probability_column));
  if (!condition.empty()) header.emplace_back("condition");
  if (csv.empty()) csv = csv_line(header);
  std::vector<std::pair<const FoldOutcome*, const FoldOutcome::TrackOutcome*>> sorted;
  for (const FoldOutcome& fold : folds_) {
    for (const FoldOutcome::TrackOutcome& track : fold.tracks) sorted.emplace_back(&fold, &track);
  }
  std::ranges::stable_sort(
      sorted, {}, [](const auto& pair) { return std::tie(pair.first->repeat, pair.second->id); });
  for (const auto& [fold, track] : sorted) {
    Row row{track->id, join_names(track->labels, fold->classes), layer_,
            std::to_string(fold->repeat), std::to_string(fold->fold)};
    for (const Rule& rule : rules)
      row.push_back(fold->classes[track->votes[position_of_rule(rule.name)].winner]);
    if (is_tagging()) row.push_back(join_names(track->chosen, fold->classes));
    csv += csv_line(row);
    csv.pop_back();
    if (with_probabilities)
      fmt::format_to(std::back_inserter(csv), ",{}", fmt::join(track->probabilities, ","));
    csv += condition.empty() ? "\n" : "," + csv_line({condition});
  }
}

}  // namespace mgc
