// The classifier that every network is.

#include <ATen/core/grad_mode.h>

#include <mutex>

#include "classifiers/training/learner.h"
#include "mgc/nn/gpu.h"
#include "mgc/nn/lbfgs.h"
#include "mgc/nn/tensors.h"
#include "mgc/nn/whole_machine.h"

namespace mgc {
namespace {

class Trainer : public Classifier {
 public:
  Trainer(NetworkFactory factory, Solver solver, bool reads_clips, nn::Device device)
      : factory_(std::move(factory)),
        solver_(std::move(solver)),
        reads_clips_(reads_clips),
        place_(device) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    const auto machine = take_machine();
    const nn::OwnStream stream(place_);
    Random random = build(task.shape_for(features));
    TrainingLog log;
    if (solver_.lbfgs_iterations == 0)
      log = fit_with_adam(learner_, features, task, solver_, random);
    if (solver_.lbfgs_iterations > 0) fit_with_lbfgs(features, task);
    log.findings = learner_.network->findings();
    for (const at::Tensor& parameter : learner_.network->parameters().trained())
      log.findings.parameters += parameter.numel();
    return log;
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks,
                                           bool is_test_fold) const override {
    const auto machine = take_machine();
    const nn::OwnStream stream(place_);
    const SegmentReader reader(features, learner_.device);
    if (!is_test_fold || !solver_.adam.test_in_training_mode)
      return to_vector(
          learner_.objective.probabilities(learner_.score(reader, rows_of(features, tracks))));
    // The activations of a whole fold are large, so folds take turns.
    static std::mutex turn;
    const std::lock_guard lock(turn);
    const at::NoGradGuard no_gradients;
    Random random(seed_, "testing");
    const at::Tensor logits =
        learner_.network->forward({reader, rows_of(features, tracks)}, &random);
    return to_vector(learner_.objective.probabilities(learner_.objective.scores(logits)));
  }

  [[nodiscard]] StoredTensors state() const override {
    return to_stored(learner_.network->parameters().state_dict());
  }

  void load(const StoredTensors& state, const HeadShape& shape) override {
    const nn::OwnStream stream(place_);
    build(shape);
    from_stored(state, learner_.network->parameters().state_dict());
  }

 private:
  // A small network's folds run side by side instead.
  [[nodiscard]] std::unique_ptr<nn::WholeMachine> take_machine() const {
    return reads_clips_ ? std::make_unique<nn::WholeMachine>() : nullptr;
  }

  // Returns the randomness that is left for training.
  Random build(const HeadShape& shape) {
    seed_ = shape.seed;
    Random random(seed_, "training");
    learner_ = {factory_(shape, place_, random),
                {shape.kind, solver_.adam.double_softmax},
                solver_.alpha(shape.kind == Task::tagging ? 1 : shape.classes),
                shape.classes,
                nn::torch_device(place_),
                reads_clips_ ? solver_.adam.batch_size : 0};
    return random;
  }

  void fit_with_lbfgs(const SegmentMatrix& features, const TrainingTask& task) const {
    constexpr int64_t piece = 2048;  // which bounds the activations
    SegmentReader reader(features, learner_.device);
    reader.move_to_device();
    const Examples training(features, task.train, task);
    const std::vector<int64_t> rows = training.rows();
    const at::Tensor targets = training.targets().to(learner_.device);
    const int64_t count = std::ssize(rows);
    const std::vector<at::Tensor>& parameters = learner_.network->parameters().trained();
    nn::minimise_with_lbfgs(parameters, solver_.lbfgs_iterations, [&] {
      nn::LossAndGradient sum;
      for (int64_t begin = 0; begin < count; begin += piece) {
        const int64_t size = std::min(piece, count - begin);
        const at::Tensor logits =
            learner_.network->forward({reader, std::span(rows).subspan(begin, size)}, nullptr);
        at::Tensor loss = learner_.objective.loss(logits, targets.narrow(0, begin, size));
        if (size < count) loss = loss * (static_cast<double>(size) / static_cast<double>(count));
        sum.add(begin == 0 ? learner_.with_penalty(loss, count) : loss, parameters);
      }
      return sum;
    });
  }

  NetworkFactory factory_;
  Solver solver_;
  bool reads_clips_;
  nn::Device place_;
  uint64_t seed_ = 0;
  Learner learner_;
};

}  // namespace

Head network_head(NetworkFactory factory, const Solver& solver, const std::optional<Clips>& clips) {
  const bool adam = solver.lbfgs_iterations == 0;
  Solver used = solver;
  if (!adam) used.adam = {};
  return {.make =
              [factory = std::move(factory), adam, used,
               reads_clips = clips.has_value()](nn::Device device) {
                if (!adam)
                  device.precision = nn::Precision::exact;  // a line search needs a smooth loss
                return std::make_unique<Trainer>(factory, used, reads_clips, device);
              },
          .input = {.clips = clips, .prefers_raw_frames = adam},
          .cost = {.reads_batches = adam},
          .needs_validation = adam && solver.early_stopping,
          .adam = adam ? std::optional(solver.adam) : std::nullopt,
          .learns_tags = true};
}

}  // namespace mgc
