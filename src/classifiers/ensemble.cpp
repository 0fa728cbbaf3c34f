// Soft voting: the mean of several heads' probabilities, or of one head's on each part of a fusion.

#include "classifiers/members.h"

namespace mgc {
namespace {

// A view, which must not outlive `features`.
SegmentMatrix columns_of_part(const SegmentMatrix& features, size_t part) {
  int64_t first = 0;
  for (const FeatureForm::Part& earlier : std::span(features.form.parts).first(part))
    first += earlier.width;
  SegmentMatrix view = features;
  view.width = features.form.parts[part].width;
  view.form.parts.clear();
  view.first_fetched = 0;
  view.fetch = [&features, first, width = view.width](int64_t row, std::span<float> rows) {
    std::vector<float> whole(static_cast<size_t>(features.width));
    for (auto to = rows.begin(); to != rows.end(); to += width) {
      features.read(row++, whole);
      std::copy_n(whole.begin() + first, width, to);
    }
  };
  return view;
}

class Ensemble : public Classifier {
 public:
  /// With `by_part`, there is one head, which each part gets.
  Ensemble(std::vector<Head> heads, bool by_part, nn::Device device)
      : heads_(std::move(heads)), by_part_(by_part), device_(device) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    add_members(task.shape_for(features));
    for (size_t index = 0; index < members_.size(); ++index)
      members_[index]->fit(seen_by(index, features), member_task(task, index));
    return {};
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const override {
    return mean_probabilities(members_.size(), [&](size_t index) {
      return members_[index]->predict(seen_by(index, features), tracks, is_test_fold);
    });
  }

  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors;
    for (size_t index = 0; index < members_.size(); ++index)
      add_state(tensors, fmt::format("member.{}.", index), members_[index]->state());
    return tensors;
  }

  void load(const StoredTensors& state, const HeadShape& shape) override {
    add_members(shape);
    HeadShape own = shape;
    for (size_t index = 0; index < members_.size(); ++index) {
      own.seed = member_seed(shape.seed, index);
      if (by_part_) own.segment.width = shape.form.parts[index].width;
      members_[index]->load(part_of(state, fmt::format("member.{}.", index)), own);
    }
  }

 private:
  void add_members(const HeadShape& shape) {
    if (by_part_) heads_ = std::vector(shape.form.parts.size(), heads_.front());
    for (const Head& head : heads_)
      members_.push_back(make_classifier(head, Preparation::none, shape.kind, device_));
  }

  [[nodiscard]] SegmentMatrix seen_by(size_t member, const SegmentMatrix& features) const {
    return by_part_ ? columns_of_part(features, member) : features;
  }

  std::vector<Head> heads_;
  bool by_part_;
  nn::Device device_;
  std::vector<std::unique_ptr<Classifier>> members_;
};

Head voting_head(const std::vector<std::string>& names, bool by_part, const HeadOptions& options) {
  std::vector<Head> members;
  for (const std::string& name : names) {
    HeadSettings settings = options.settings();
    settings.name = name;
    members.push_back(find_head(settings));
  }
  Head head = head_of_members(members, names);
  head.make = [=](nn::Device device) {
    return std::make_unique<Ensemble>(members, by_part, device);
  };
  return head;
}

}  // namespace

Head ensemble_head(HeadOptions& options) {
  const std::string text = options.take_text();
  const std::vector<std::string> names = member_names(text.empty() ? "logreg+svm+forest" : text);
  if (names.size() < 2 || names.size() > 100 || text.contains("ensemble")) {
    throw InputError(
        "the head {} must join 2 to 100 other heads, as in ensemble:logreg+svm+knn:k=3.",
        options.settings().name);
  }
  return voting_head(names, false, options);
}

Head average_head(HeadOptions& options) {
  const std::string text = options.take_text();
  Head head = !text.contains("average")
                  ? voting_head({text.empty() ? "logreg" : text}, true, options)
                  : Head();
  if (!head.make || head.input.parts != HeadInput::Parts::any)
    throw InputError("the head {} must name a head for single parts, as in average:svm.",
                     options.settings().name);
  head.input.parts = HeadInput::Parts::several;
  return head;
}

}  // namespace mgc
