#include "report/trust.h"

#include <fmt/ranges.h>

#include "mgc/core/text.h"
#include "mgc/data/split.h"
#include "report/wording.h"

namespace mgc {
namespace {

// The split, and those of the data's settings that differ among `entries`.
std::map<std::string, Entries> by_split_and_data(const Entries& entries) {
  std::vector<const Experiment*> experiments;
  for (const Result* entry : entries) experiments.push_back(&entry->experiment);
  const std::vector<const Setting*> varying = varying_among(experiments);
  std::map<std::string, Entries> groups;
  for (const Result* entry : entries) {
    std::string name = entry->experiment.protocol.split;
    for (const Setting* setting : varying)
      name +=
          setting->stage == Stage::data ? " with " + phrase_of(*setting, entry->experiment) : "";
    if (!entry->folds.empty()) groups[name].push_back(entry);
  }
  return groups;
}

// Heads on one split differ in whether they hold out validation tracks.
std::string describe_sizes(const Entries& entries, const std::string& of_split) {
  const auto sizes = [&](size_t FoldResult::* role) {
    std::set<size_t> counts;
    for (const Result* entry : entries) {
      for (const FoldResult& fold : entry->folds) counts.insert(fold.*role);
    }
    return span_of(counts);
  };
  return fmt::format("{}{} has {} training, {} validation and {} test tracks.",
                     entries[0]->folds.size() > 1 ? "Each fold" : "The fold", of_split,
                     sizes(&FoldResult::train_tracks), sizes(&FoldResult::validation_tracks),
                     sizes(&FoldResult::test_tracks));
}

std::string describe_kept(const RelationsSummary& relations) {
  const char* compared = relations.audio_compared ? "sound" : "equal ids or values";
  Row parts;
  for (const auto& [key, noun, evidence] :
       {std::tuple{"recording", "repeated recording", compared},
        {"name", "song", "the names of clips and copies"},
        {"album", "album", "folder or column"},
        {"artist_tag", "artist", "the files' tags"},
        {"artist_column", "artist", "column"},
        {"gtzan_artist", "artist", "GTZAN's track names and Sturm's index"},
        {"group", "group", "what was given"}}) {
    if (const auto found = relations.kept.find(key); found != relations.kept.end()) {
      parts.push_back(fmt::format("{} with {} (by {})", count_of(found->second.sets, noun),
                                  count_of(found->second.tracks, "track"), evidence));
    }
  }
  const bool grouped = relations.grouped;
  const std::string ungrouped =
      "With --groups none, songs, albums, artists and groups may lie in several folds.";
  if (parts.empty()) return grouped ? "No tracks were found to belong together." : ungrouped;
  return fmt::format("Kept in one fold: {}.{}", fmt::join(parts, "; "),
                     grouped ? "" : " " + ungrouped);
}

std::string describe_leaks(const Result& entry, const std::string& of_split) {
  size_t tested = 0;
  size_t by_recording = 0;
  size_t by_group = 0;
  for (const FoldResult& fold : entry.folds) {
    tested += fold.test_tracks;
    by_recording += fold.leak.by_recording;
    by_group += fold.leak.by_group.value_or(0);
  }
  return fmt::format("Of {}{}{}, {} share a recording with training{}, as far as mgc can tell.",
                     count_of(tested, "test track"),
                     entry.folds.back().repeat > 1 ? " over all repeats" : "", of_split,
                     by_recording,
                     entry.folds[0].leak.by_group
                         ? fmt::format(", and {} share a group, an album or an artist", by_group)
                         : "");
}

std::string describe_unknown(const Result& entry) {
  const RelationsSummary relations = entry.relations.value_or(RelationsSummary());
  Row parts;
  if (!entry.folds[0].leak.by_group)
    parts.emplace_back("the tracks' artists");
  else if (relations.without_artist > 0)
    parts.push_back("the artists of " + count_of(relations.without_artist, "track"));
  if (!relations.audio_compared)
    parts.emplace_back("whether unequal tracks repeat a recording, which takes the audio");
  return parts.empty() ? ""
                       : fmt::format("More may leak, since mgc does not know {}.",
                                     fmt::join(parts, ", nor "));
}

}  // namespace

std::string span_of(const std::set<size_t>& counts) {
  return counts.size() == 1 ? std::to_string(*counts.begin())
                            : fmt::format("{} to {}", *counts.begin(), *counts.rbegin());
}

std::vector<std::string> describe_splits(const Entries& entries) {
  const std::map<std::string, Entries> by_split = by_split_and_data(entries);
  if (by_split.empty() && !entries.empty()) {
    return {fmt::format("There are {}. What the model was trained on is not known.",
                        count_of(entries[0]->any_rule().support(), "test track"))};
  }
  Row sentences;
  for (const auto& [split, own] : by_split) {
    const std::string of_split = by_split.size() > 1 ? " of the split " + split : "";
    sentences.push_back(describe_sizes(own, of_split));
    if (own[0]->relations && is_drawn(own[0]->experiment.protocol.split))
      sentences.push_back(describe_kept(*own[0]->relations));
    sentences.push_back(describe_leaks(*own[0], of_split));
    sentences.push_back(describe_unknown(*own[0]));
  }
  // What holds for several splits stands once, after the last.
  Row distinct;
  for (const std::string& sentence : sentences) {
    std::erase(distinct, sentence);
    if (!sentence.empty()) distinct.push_back(sentence);
  }
  return distinct;
}

std::vector<std::string> describe_balance(const Entries& entries, const std::string& rule) {
  if (entries.empty() || are_ranked_by_auc(entries)) return {};
  const Result& best = *std::ranges::max(
      entries, {}, [&](const Result* entry) { return entry->track.at(rule).accuracy.mean; });
  Row unpredicted = best.classes;
  for (const auto& [cell, count] : best.track.at(rule).confusion.cells)
    unpredicted[cell.second].clear();
  std::erase(unpredicted, "");
  Row sentences;
  if (has_uneven_genres(best)) {
    sentences.push_back(fmt::format(
        "The genres are uneven: the majority baseline, which always answers {}, scores {:.1f}.",
        best.majority_baseline.genre, 100 * best.majority_baseline.accuracy.mean));
  }
  if (!unpredicted.empty()) {
    sentences.push_back(fmt::format("Never predicted{}: {}.",
                                    entries.size() > 1 ? " by the best row" : "",
                                    list_some(unpredicted, 10)));
  }
  return sentences;
}

std::string describe_selection(const Result& selection, const Results& all,
                               const std::map<const Result*, std::string>& labels) {
  Row choices;
  for (const FoldResult& fold : selection.folds) {
    const Result& chosen = all.results[fold.candidate];
    Row parts;
    if (all.is_sweep)
      parts.push_back(labels.contains(&chosen) ? labels.at(&chosen) : chosen.name());
    if (chosen.layer != "final" || parts.empty()) parts.push_back("layer " + chosen.layer);
    choices.push_back(fmt::format("{}{}", fmt::join(parts, ", "),
                                  chosen.is_ranked_by_auc() ? "" : " by " + fold.rule));
  }
  const std::optional<Figure> figure = Measure::headline({&selection}, "selected").of({&selection});
  const size_t shown = std::min<size_t>(choices.size(), 3);
  const ProtocolSettings& protocol = selection.experiment.protocol;
  return fmt::format(
      "Test {} with the {} chosen on validation{}: {}, with a 95% interval of {}. The "
      "choice{}: {}{}.",
      selection.is_ranked_by_auc() ? "ROC-AUC" : "accuracy",
      selection.candidates == 1 ? "vote"
      : all.is_sweep            ? "row"
                                : "layer",
      all.selections.size() > 1 ? fmt::format(" (split {}, seed {})", protocol.split, protocol.seed)
                                : "",
      format_figure(figure), format_interval(figure), choices.size() > 1 ? " in each fold" : "",
      fmt::join(std::span(choices).first(shown), "; "),
      shown < choices.size() ? fmt::format("; and {} more", choices.size() - shown) : "");
}

}  // namespace mgc
