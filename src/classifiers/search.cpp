// Trains a head under each of several settings, and keeps the one that validates best.

#include <fmt/ranges.h>

#include "classifiers/members.h"
#include "mgc/core/text.h"
#include "mgc/eval/validation.h"
#include "mgc/settings/setting.h"

namespace mgc {
namespace {

constexpr size_t candidate_limit = 100;

ValidationScores validate(const Classifier& head, const SegmentMatrix& features,
                          const TrainingTask& task) {
  std::vector<size_t> tracks(task.validation.size());
  std::ranges::transform(task.validation, tracks.begin(), &LabelledTrack::track);
  const std::vector<float> probabilities = head.predict(features, tracks, /*is_test_fold=*/false);
  FoldOutcome outcome{std::vector<std::string>(task.classes), task.kind};
  std::span<const float> rest = probabilities;
  for (const auto& [track, labels] : task.validation) {
    const auto values = static_cast<size_t>(features.segments(track) * task.classes);
    Ballot ballot(static_cast<size_t>(task.classes));
    ballot.add(rest.first(values));
    rest = rest.subspan(values);
    outcome.add("", labels, ballot);
  }
  return ValidationScores::of(outcome);
}

class Search : public Classifier {
 public:
  Search(std::vector<Head> heads, std::vector<std::string> names, nn::Device device)
      : heads_(std::move(heads)), names_(std::move(names)), device_(device) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    TrainingLog kept;
    std::pair best{-1.0, 0.0};
    Findings::Search search;
    for (size_t index = 0; index < heads_.size(); ++index) {
      std::unique_ptr<Classifier> head =
          make_classifier(heads_[index], Preparation::none, task.kind, device_);
      TrainingLog log = head->fit(features, member_task(task, index));
      const ValidationScores scores = validate(*head, features, task);
      search.validation_accuracy[names_[index]] = scores.accuracy.at("sum");
      if (scores.roc_auc) search.validation_roc_auc[names_[index]] = *scores.roc_auc;
      const std::pair<double, double> merit = scores.merit("sum");
      if (merit <= best) continue;
      best = merit;
      choice_ = index;
      chosen_ = std::move(head);
      kept = std::move(log);
    }
    search.chosen = names_[choice_];
    kept.findings.search = search;
    return kept;
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const override {
    return chosen_->predict(features, tracks, is_test_fold);
  }

  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors{{"choice", {{1}, {static_cast<float>(choice_)}}}};
    add_state(tensors, "chosen.", chosen_->state());
    return tensors;
  }

  void load(const StoredTensors& state, const HeadShape& shape) override {
    const float choice = stored_tensor(state, "choice", {1}).values.at(0);
    if (!(choice >= 0 && choice < static_cast<float>(heads_.size())))
      throw InputError("it chose a head that was not on offer");
    choice_ = static_cast<size_t>(choice);
    HeadShape own = shape;
    own.seed = member_seed(shape.seed, choice_);
    chosen_ = make_classifier(heads_[choice_], Preparation::none, shape.kind, device_);
    chosen_->load(part_of(state, "chosen."), own);
  }

 private:
  std::vector<Head> heads_;
  std::vector<std::string> names_;
  nn::Device device_;
  size_t choice_ = 0;
  std::unique_ptr<Classifier> chosen_;
};

// From svm:c=1/10:gamma=0/0.01 to its four heads. It stops once there are too many.
std::vector<std::string> every_combination(const std::string& name) {
  std::vector<std::string> names{""};
  for (const std::string& part : split_list(name, ':')) {
    const size_t after_key = part.find('=') + 1;  // 0 for the head itself
    std::vector<std::string> longer;
    for (const std::string& start : names) {
      for (const std::string& value : split(part.substr(after_key), '/')) {
        if (longer.size() <= candidate_limit)
          longer.push_back(fmt::format("{}{}{}{}", start, start.empty() ? "" : ":",
                                       part.substr(0, after_key), trim(value)));
      }
    }
    names = std::move(longer);
  }
  return names;
}

// Here Adam's flags may be given as options. They stay the candidate's own: its `adam`, which the
// results record for all, is as without them.
Head find_candidate(const std::string& name, HeadSettings settings) {
  std::vector<std::string> own;
  std::string flags = "search";
  for (const std::string& part : split_list(name, ':')) {
    const bool is_flag =
        part.starts_with("learning") || part.starts_with("dropout") || part.starts_with("batch");
    is_flag ? static_cast<void>(flags += ":" + part) : own.push_back(part);
  }
  settings.name = fmt::format("{}", fmt::join(own, ":"));
  NamedOptions options("head", flags);
  const std::optional<AdamSettings> adam = find_head(settings).adam;
  if (adam) {
    const auto number = [&](const std::string& key, double fallback) {
      const Range range = *setting_named(key_of(key)).range;
      return options.number(key, fallback, range.least, range.most);
    };
    settings.learning_rate = number("learning-rate", adam->learning_rate);
    settings.dropout = number("dropout", adam->dropout);
    settings.batch_size = options.whole("batch-size", adam->batch_size, 1,
                                        static_cast<int>(setting_named("batch_size").range->most));
  }
  static_cast<void>(options.finish());
  Head head = find_head(settings);
  head.adam = adam;
  return head;
}

}  // namespace

Head search_head(HeadOptions& options) {
  const std::string text = options.take_text();
  std::vector<std::string> names;
  for (const std::string& member : member_names(text.empty() ? "logreg:c=0.001/0.01/0.1/1" : text))
    std::ranges::move(every_combination(member), std::back_inserter(names));
  if (names.size() < 2 || names.size() > candidate_limit || text.contains("search")) {
    throw InputError(
        "the head {} must offer 2 to {} heads, as in search:logreg:c=0.01/0.1/1+svm:c=1/10.",
        options.settings().name, candidate_limit);
  }
  std::vector<Head> candidates;
  candidates.reserve(names.size());
  for (const std::string& name : names)
    candidates.push_back(find_candidate(name, options.settings()));
  Head head = head_of_members(candidates, names);
  head.make = [=](nn::Device device) {
    return std::make_unique<Search>(candidates, names, device);
  };
  head.needs_validation = true;
  head.revision += 1;
  return head;
}

}  // namespace mgc
