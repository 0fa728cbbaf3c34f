#include "classifiers/scaler.h"

#include <numeric>
#include <ranges>

#include "classifiers/heads.h"
#include "mgc/core/moments.h"
#include "mgc/core/parallel.h"

namespace mgc {
namespace {

struct ColumnSummary {
  Moments moments;
  bool is_indicator = true;

  void add(float value) {
    if (std::isnan(value)) return;
    moments.add(value);
    is_indicator = is_indicator && (value == 0 || value == 1);
  }
};

std::vector<size_t> first_positions(size_t count) {
  std::vector<size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

class ScaledClassifier : public Classifier {
 public:
  ScaledClassifier(std::unique_ptr<Classifier> classifier, bool standardise, const Head& head,
                   nn::Device device)
      : classifier_(std::move(classifier)),
        standardise_(standardise),
        needs_validation_(head.needs_validation),
        scales_batches_(head.cost.scales_batches_on(device)),
        precision_(device.precision) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    scaler_ = std::make_unique<Scaler>(features, task.train, standardise_);
    if (takes_view(features)) {
      SegmentMatrix view = scaler_->view(features);
      if (precision_ == nn::Precision::fast && features.is_plain() && !features.whole_tracks) {
        std::vector<size_t> tracks;
        for (const auto* role : {&task.train, &task.validation})
          tracks.append_range(*role | std::views::transform(&LabelledTrack::track));
        view.quantise(tracks);
      }
      return classifier_->fit(view, task);
    }
    TrainingTask renumbered = task;
    if (!needs_validation_) renumbered.validation.clear();
    std::vector<size_t> tracks;
    for (auto* role : {&renumbered.train, &renumbered.validation}) {
      for (LabelledTrack& labelled : *role)
        tracks.push_back(std::exchange(labelled.track, tracks.size()));
    }
    return classifier_->fit((*scaler_)(features, tracks), renumbered);
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const override {
    if (takes_view(features))
      return classifier_->predict(scaler_->view(features), tracks, is_test_fold);
    return classifier_->predict((*scaler_)(features, tracks), first_positions(tracks.size()),
                                is_test_fold);
  }

  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors = classifier_->state();
    add_state(tensors, "scaler.", scaler_->state());
    return tensors;
  }

  void load(const StoredTensors& state, const HeadShape& shape) override {
    scaler_ = std::make_unique<Scaler>(part_of(state, "scaler."), shape.segment.width);
    classifier_->load(state, shape);
  }

 private:
  [[nodiscard]] bool takes_view(const SegmentMatrix& features) const {
    return scales_batches_ || !features.is_plain();
  }

  std::unique_ptr<Classifier> classifier_;
  bool standardise_;
  bool needs_validation_;
  bool scales_batches_;
  nn::Precision precision_;
  std::unique_ptr<Scaler> scaler_;
};

}  // namespace

Scaler::Scaler(const SegmentMatrix& features, const std::vector<LabelledTrack>& training,
               bool standardise) {
  std::vector<ColumnSummary> columns(static_cast<size_t>(features.width));
  parallel_pieces(features.width, 256, [&](int64_t begin, int64_t end) {
    std::vector<float> room;
    for (const LabelledTrack& labelled : training) {
      const std::span<const float> values = features.values_of(labelled.track, room);
      for (int64_t start = 0; start < std::ssize(values); start += features.width) {
        for (int64_t column = begin; column < end; ++column)
          columns[column].add(values[start + column]);
      }
    }
  });
  for (const ColumnSummary& column : columns) {
    const double variance = column.moments.variance();
    const bool as_it_is = !standardise || (column.is_indicator && variance > 0);
    mean_.push_back(static_cast<float>(column.moments.mean()));
    shift_.push_back(as_it_is ? 0 : mean_.back());
    factor_.push_back(as_it_is           ? 1
                      : variance > 1e-70 ? static_cast<float>(1 / std::sqrt(variance))
                                         : 0);
  }
}

Scaler::Scaler(const StoredTensors& state, int64_t width)
    : mean_(stored_tensor(state, "mean", {width}).values),
      shift_(stored_tensor(state, "shift", {width}).values),
      factor_(stored_tensor(state, "factor", {width}).values) {}

void Scaler::apply(std::span<const float> rows, std::span<float> scaled) const {
  const size_t width = mean_.size();
  for (size_t start = 0; start < rows.size(); start += width) {
    // A batch's rows lie far apart, and the processor would foresee only the end of each.
    for (size_t column = 0; column < width; column += 16) __builtin_prefetch(&rows[start + column]);
    for (size_t column = 0; column < width; ++column) {
      const float value = rows[start + column];
      const float mean = mean_[column];  // read in either case, or the loop is not vectorised
      scaled[start + column] =
          ((std::isnan(value) ? mean : value) - shift_[column]) * factor_[column];
    }
  }
}

SegmentMatrix Scaler::view(const SegmentMatrix& features) const {
  SegmentMatrix scaled = features;
  scaled.on_device.reset();
  scaled.quantised.reset();
  scaled.first_fetched = 0;
  scaled.fetch = [this, &features](int64_t row, std::span<float> rows) {
    if (row < features.first_fetched)
      return apply({features.values.get() + row * features.width, rows.size()}, rows);
    features.fetch(row, rows);
    apply(rows, rows);
  };
  return scaled;
}

SegmentMatrix Scaler::operator()(const SegmentMatrix& features,
                                 const std::vector<size_t>& tracks) const {
  SegmentMatrix scaled{
      .width = features.width, .whole_tracks = features.whole_tracks, .form = features.form};
  for (const size_t track : tracks)
    scaled.offsets.push_back(scaled.rows() + features.rows_of(track));
  scaled.allocate();
  parallel_pieces(std::ssize(tracks), 64, [&](int64_t begin, int64_t end) {
    for (auto index = static_cast<size_t>(begin); index < static_cast<size_t>(end); ++index)
      apply(features.values_of(tracks[index]), scaled.values_of(index));
  });
  return scaled;
}

StoredTensors Scaler::state() const {
  const Shape shape{std::ssize(mean_)};
  return {{"mean", {shape, mean_}}, {"shift", {shape, shift_}}, {"factor", {shape, factor_}}};
}

std::unique_ptr<Classifier> with_scaler(std::unique_ptr<Classifier> classifier, bool standardise,
                                        const Head& head, nn::Device device) {
  return std::make_unique<ScaledClassifier>(std::move(classifier), standardise, head, device);
}

}  // namespace mgc
