// Adam on shuffled batches, with early stopping.

#include "classifiers/training/checkpoint.h"
#include "classifiers/training/cohort.h"
#include "mgc/core/parallel.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

class AdamTraining {
 public:
  AdamTraining(const Learner& learner, const SegmentMatrix& features, const TrainingTask& task,
               const Solver& solver, Random& random)
      : learner_(learner),
        task_(task),
        settings_(solver.adam),
        early_stopping_(solver.early_stopping && !task.validation.empty()),
        halves_after_(solver.halves_after),
        random_(random),
        reader_(features, learner.device),
        optimiser_(
            nn::Adam::create(learner.network->parameters().trained(), settings_.learning_rate)),
        training_(features, task.train, task) {
    if (training_.size() > std::ssize(task.train) && !learner.objective.is_tagging()) {
      smoothing_ = solver.label_smoothing;
      by_accuracy_ = solver.keeps_most_accurate;
    }
    reader_.move_to_device();
    Examples validation(features, task.validation, task);
    if (settings_.epoch_size > 0) {
      Random sampler(task.seed, "validation");
      validation.shuffle(sampler);
      validation = validation.first(divide_up(settings_.epoch_size, 2));
    }
    validation_rows_ = validation.rows();
    validation_targets_ = validation.targets().to(learner.device);
  }

  TrainingLog run() {
    const std::map<std::string, at::Tensor> weights = learner_.network->parameters().state_dict();
    TrainingState state{{}, training_, random_, log_};
    std::map<std::string, at::Tensor> best;
    for (const auto& [name, tensor] : weights) {
      state.tensors["weights." + name] = tensor;
      state.tensors["best." + name] = best[name] = at::empty_like(tensor);
    }
    state.tensors["adam.step"] = optimiser_.steps;
    for (size_t index = 0; index < optimiser_.means.size(); ++index) {
      state.tensors[fmt::format("adam.mean.{}", index)] = optimiser_.means[index];
      state.tensors[fmt::format("adam.variance.{}", index)] = optimiser_.variances[index];
    }
    Checkpoint checkpoint(task_.checkpoint, state);
    checkpoint.resume();
    if (!learner_.device.is_cpu() && !learner_.network->stack_key().empty() &&
        epoch_size() >= settings_.batch_size)
      cohort_.emplace(learner_.device);
    while (goes_on()) {
      const Epoch& epoch = log_.epochs.emplace_back(run_epoch());
      if (!early_stopping_ || log_.best_epoch == 0 ||
          merit(epoch) > merit(log_.epochs[log_.best_epoch - 1])) {
        log_.best_epoch = done();
        for (const auto& [name, tensor] : weights) best[name].copy_(tensor);
      }
      if (goes_on()) checkpoint.save();
    }
    for (const auto& [name, tensor] : weights) tensor.copy_(best[name]);
    return log_;
  }

 private:
  [[nodiscard]] int done() const { return static_cast<int>(log_.epochs.size()); }
  [[nodiscard]] int64_t epoch_size() const {
    return settings_.epoch_size > 0 ? std::min<int64_t>(settings_.epoch_size, training_.size())
                                    : training_.size();
  }
  [[nodiscard]] std::pair<double, double> merit(const Epoch& epoch) const {
    if (halves_after_ > 0 && !learner_.objective.is_tagging())
      return {epoch.validation_accuracy, 0};
    return {by_accuracy_ ? epoch.validation_accuracy : 0, -epoch.validation_loss};
  }

  // On few segments accuracy moves in jumps, so a loss that still falls is headway too.
  [[nodiscard]] bool goes_on() const {
    const auto lowest = std::ranges::min_element(log_.epochs, {}, &Epoch::validation_loss);
    const auto last_gain = std::max<int64_t>(
        log_.best_epoch, halves_after_ > 0 ? 0 : lowest - log_.epochs.begin() + 1);
    return done() < settings_.epochs && done() - last_gain < settings_.patience;
  }

  // As PyTorch's ReduceLROnPlateau. It follows from the log, and so survives a checkpoint.
  [[nodiscard]] double learning_rate() const {
    double rate = settings_.learning_rate;
    const Epoch* best = nullptr;
    for (int idle = 0; const Epoch& epoch : log_.epochs) {
      const bool gains = best == nullptr || merit(epoch) > merit(*best);
      if (gains) best = &epoch;
      idle = gains ? 0 : idle + 1;
      if (idle <= halves_after_) continue;
      rate /= 2;
      idle = 0;
    }
    return rate;
  }

  Epoch run_epoch() {
    const Stopwatch watch;
    if (halves_after_ > 0 && early_stopping_) optimiser_.learning_rate = learning_rate();
    training_.shuffle(random_);
    std::vector<at::Tensor> figures;
    figures.push_back(train_on(training_.first(epoch_size())));
    if (early_stopping_) {
      const at::Tensor scores = learner_.score(reader_, validation_rows_);
      figures.push_back(learner_.objective.validation_loss(scores, validation_targets_));
      figures.push_back(learner_.objective.accuracy(scores, validation_targets_));
    }
    const at::Tensor here = nn::to_host(at::stack(figures));  // the epoch's one wait for a GPU
    const auto* figure = here.const_data_ptr<double>();
    Epoch epoch = early_stopping_ ? Epoch{figure[0], figure[1], figure[2]} : Epoch{figure[0]};
    if (!std::isfinite(epoch.train_loss + (early_stopping_ ? epoch.validation_loss : 0))) {
      throw InputError(
          "training diverged in epoch {}. Lower --learning-rate, or give --scale standard.",
          done() + 1);
    }
    epoch.seconds = watch.seconds();
    return epoch;
  }

  // Returns the mean loss.
  at::Tensor train_on(const Examples& examples) {
    const std::vector<int64_t> rows = examples.rows();
    const at::Tensor targets = nn::to_device(examples.targets(), learner_.device);
    const int64_t count = std::ssize(rows);
    at::Tensor total = at::zeros({}, at::TensorOptions(learner_.device).dtype(at::kDouble));
    const auto report = [&](int64_t end) {
      if (task_.on_progress)
        task_.on_progress(done() + static_cast<double>(end) / static_cast<double>(count));
    };
    // A last, smaller batch would need a stack of another shape, so the head takes it alone.
    const int64_t stacked = cohort_ ? count - count % settings_.batch_size : 0;
    if (cohort_) {
      cohort_->take({learner_, optimiser_, random_, smoothing_,
                     reader_.batches(rows, settings_.batch_size), targets, total});
      report(stacked);
    }
    for (int64_t begin = stacked; begin < count; begin += settings_.batch_size) {
      const int64_t size = std::min<int64_t>(settings_.batch_size, count - begin);
      const at::Tensor logits =
          learner_.network->forward({reader_, std::span(rows).subspan(begin, size)}, &random_);
      const at::Tensor loss =
          learner_.objective.loss(logits, targets.narrow(0, begin, size), smoothing_);
      optimiser_.minimise(learner_.with_penalty(loss, size));
      total.add_(loss.detach(), size);
      report(begin + size);
    }
    return total / static_cast<double>(count);
  }

  const Learner& learner_;
  const TrainingTask& task_;
  const AdamSettings& settings_;
  bool early_stopping_;
  int halves_after_;
  bool by_accuracy_ = false;
  double smoothing_ = 0;
  Random& random_;
  SegmentReader reader_;
  nn::Adam optimiser_;
  Examples training_;
  std::vector<int64_t> validation_rows_;
  at::Tensor validation_targets_;
  TrainingLog log_;
  std::optional<CohortMember> cohort_;
};

}  // namespace

TrainingLog fit_with_adam(const Learner& learner, const SegmentMatrix& features,
                          const TrainingTask& task, const Solver& solver, Random& random) {
  return AdamTraining(learner, features, task, solver, random).run();
}

}  // namespace mgc
