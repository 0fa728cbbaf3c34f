#include "mgc/eval/evaluation.h"

#include <algorithm>

#include "mgc/io/csv.h"

namespace mgc {
namespace {

std::vector<Confusion> in_order(const std::map<int, Confusion>& folds) {
  std::vector<Confusion> ordered;
  ordered.reserve(folds.size());
  for (const auto& entry : folds) ordered.push_back(entry.second);
  return ordered;
}

}  // namespace

Evaluation::Evaluation(std::vector<std::string> classes, std::string layer)
    : classes_(std::move(classes)), layer_(std::move(layer)) {}

size_t Evaluation::add_track(std::string id, int label, int fold) {
  tracks_.push_back({std::move(id), label, fold, Ballot(classes_.size())});
  segments_.try_emplace(fold, classes_.size());
  return tracks_.size() - 1;
}

void Evaluation::add_segment(size_t track, std::span<const double> probabilities) {
  TrackVotes& votes = tracks_[track];
  segments_.at(votes.fold).add(votes.label, votes.ballot.add(probabilities));
}

Json Evaluation::metrics(const std::vector<Rule>& rules) const {
  Json by_rule = Json::object();
  for (const Rule& rule : rules) {
    std::map<int, Confusion> folds;
    for (const TrackVotes& track : tracks_) {
      folds.try_emplace(track.fold, classes_.size())
          .first->second.add(track.label, track.ballot.winner(rule.name));
    }
    by_rule[rule.name] = describe_folds(in_order(folds), classes_);
  }
  return {{"layer", layer_.empty() ? Json() : Json(layer_)},
          {"classes", classes_},
          {"segment", describe_folds(in_order(segments_), classes_)},
          {"track", by_rule}};
}

std::string Evaluation::prediction_lines(const std::vector<Rule>& rules) const {
  std::multimap<std::string_view, const TrackVotes*> sorted;
  for (const TrackVotes& track : tracks_) sorted.emplace(track.id, &track);
  std::string lines;
  for (const auto& [id, track] : sorted) {
    Row row{track->id, classes_[track->label], layer_, "1", std::to_string(track->fold)};
    for (const Rule& rule : rules) row.push_back(classes_[track->ballot.winner(rule.name)]);
    lines += csv_line(row);
  }
  return lines;
}

std::string prediction_header(const std::vector<Rule>& rules) {
  Row row{"track", "label", "layer", "repeat", "fold"};
  for (const Rule& rule : rules) row.push_back(rule.name);
  return csv_line(row);
}

}  // namespace mgc
