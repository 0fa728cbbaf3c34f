#include "classifiers/examples.h"
#include "classifiers/heads.h"
#include "mgc/core/parallel.h"

namespace mgc {
namespace {

class OneAgainstRest : public Classifier {
 public:
  OneAgainstRest(Head head, nn::Device device) : head_(std::move(head)), device_(device) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    by_class_.resize(static_cast<size_t>(task.classes));
    absent_.resize(by_class_.size());
    parallel_for(task.classes, [&](int64_t label) {
      TrainingTask binary{.classes = 2,
                          .seed = Random(task.seed, fmt::format("class {}", label)).next()};
      size_t owners = 0;
      for (const auto& [track, labels] : task.train) {
        const bool has_it = std::ranges::contains(labels, label);
        binary.train.push_back({track, {has_it ? 1 : 0}});
        owners += has_it ? 1 : 0;
      }
      if (owners == 0) absent_[label] = 1;
      if (owners > 0 && owners < task.train.size())
        (by_class_[label] = head_.make(device_))->fit(features, binary);
    });
    return {};
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const override {
    const size_t rows = rows_of(features, tracks).size();
    std::vector<float> probabilities(rows * by_class_.size());
    for (size_t label = 0; label < by_class_.size(); ++label) {
      const std::vector<float> pairs =
          by_class_[label] ? by_class_[label]->predict(features, tracks, is_test_fold)
                           : std::vector(2 * rows, 1 - absent_[label]);
      for (size_t row = 0; row < rows; ++row)
        probabilities[row * by_class_.size() + label] = pairs[2 * row + 1];
    }
    return probabilities;
  }

  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors;
    if (std::ranges::contains(absent_, 1)) tensors["absent"] = {{std::ssize(absent_)}, absent_};
    for (size_t label = 0; label < by_class_.size(); ++label) {
      if (by_class_[label])
        add_state(tensors, fmt::format("class.{}.", label), by_class_[label]->state());
    }
    return tensors;
  }

  void load(const StoredTensors& state, const HeadShape& shape) override {
    by_class_.resize(static_cast<size_t>(shape.classes));
    absent_.resize(by_class_.size());
    if (state.contains("absent")) absent_ = stored_tensor(state, "absent", {shape.classes}).values;
    for (size_t label = 0; label < by_class_.size(); ++label) {
      const StoredTensors own = part_of(state, fmt::format("class.{}.", label));
      if (!own.empty()) (by_class_[label] = head_.make(device_))->load(own, {shape.segment, 2});
    }
  }

 private:
  Head head_;
  nn::Device device_;
  /// Null for a class that every training track has, or none.
  std::vector<std::unique_ptr<Classifier>> by_class_;
  /// 1 for the latter.
  std::vector<float> absent_;
};

}  // namespace

std::unique_ptr<Classifier> make_one_against_rest(const Head& head, nn::Device device) {
  return std::make_unique<OneAgainstRest>(head, device);
}

}  // namespace mgc
