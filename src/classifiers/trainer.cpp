#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "classifiers/examples.h"
#include "classifiers/network.h"
#include "classifiers/objective.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/nn/adam.h"
#include "mgc/nn/lbfgs.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

// A batch ends at a gap between tracks unless it would be small. Its rows then lie together, and
// need not be gathered.
std::vector<int64_t> cut_into_batches(std::span<const int64_t> rows) {
  std::vector<int64_t> edges{0};
  for (int64_t at = 1; at <= std::ssize(rows); ++at) {
    const int64_t size = at - edges.back();
    if (at == std::ssize(rows) || size == 1536 || (size >= 256 && rows[at] != rows[at - 1] + 1))
      edges.push_back(at);
  }
  return edges;
}

class Trainer : public Classifier {
 public:
  Trainer(NetworkFactory factory, HeadSettings settings, Solver solver, nn::Device device)
      : factory_(std::move(factory)),
        settings_(std::move(settings)),
        solver_(std::move(solver)),
        place_(device),
        device_(nn::torch_device(device)) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    Random random(task.seed, "training");
    classes_ = task.classes;
    seed_ = task.seed;
    objective_ = {task.multi_label, settings_.double_softmax};
    alpha_ = solver_.alpha(task.multi_label ? 1 : task.classes);
    network_ = factory_({features.width, classes_}, place_, random);
    if (solver_.lbfgs_iterations == 0) return fit_with_adam(features, task, random);
    fit_with_lbfgs(features, task);
    return {};
  }

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks) const override {
    return to_vector(
        objective_.probabilities(score(as_tensor(features), rows_of(features, tracks))));
  }

  [[nodiscard]] std::vector<float> test(const SegmentMatrix& features,
                                        const std::vector<size_t>& tracks) const override {
    if (!settings_.test_in_training_mode) return predict(features, tracks);
    // The activations of a whole fold are large, so folds take turns.
    static std::mutex turn;
    const std::lock_guard lock(turn);
    const at::NoGradGuard no_gradients;
    Random random(seed_, "testing");
    const std::vector<int64_t> rows = rows_of(features, tracks);
    const at::Tensor logits = network_->forward({as_tensor(features), rows, device_}, &random);
    return to_vector(objective_.multi_label ? logits.sigmoid() : logits.softmax(1));
  }

  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors;
    for (const auto& [name, tensor] : network_->state_dict()) tensors[name] = to_stored(tensor);
    return tensors;
  }

 private:
  TrainingLog fit_with_adam(const SegmentMatrix& features, const TrainingTask& task,
                            Random& random) const {
    nn::Adam optimiser(network_->parameters(), settings_.learning_rate);
    const at::Tensor matrix = resident(features);
    Examples training(features, task.train, task);
    const Examples validation(features, task.validation, task);
    const std::vector<int64_t> validation_rows = validation.rows();
    const at::Tensor validation_targets = validation.targets().to(device_);

    TrainingLog log;
    double best_loss = std::numeric_limits<double>::infinity();
    std::map<std::string, at::Tensor> best;
    for (int number = 1;
         number <= settings_.epochs && number - log.best_epoch <= settings_.patience; ++number) {
      const Stopwatch watch;
      training.shuffle(random);
      Epoch epoch{train_epoch(matrix, training, optimiser, random)};
      if (solver_.early_stopping) {
        const at::Tensor scores = score(matrix, validation_rows);
        epoch.validation_loss = objective_.validation_loss(scores, validation_targets);
        epoch.validation_accuracy = objective_.accuracy(scores, validation_targets);
      }
      if (!std::isfinite(epoch.train_loss + (solver_.early_stopping ? epoch.validation_loss : 0))) {
        throw InputError(
            "training diverged in epoch {}. Lower --learning-rate, or give --scale standard.",
            number);
      }
      if (!solver_.early_stopping || epoch.validation_loss < best_loss) {
        best_loss = epoch.validation_loss;
        log.best_epoch = number;
        for (const auto& [name, tensor] : network_->state_dict()) best[name] = tensor.clone();
      }
      epoch.seconds = watch.seconds();
      log.epochs.push_back(epoch);
      if (task.on_epoch) task.on_epoch();
    }
    for (const auto& [name, tensor] : network_->state_dict()) tensor.copy_(best.at(name));
    return log;
  }

  void fit_with_lbfgs(const SegmentMatrix& features, const TrainingTask& task) const {
    constexpr int64_t piece = 2048;  // which bounds the activations
    const at::Tensor matrix = resident(features);
    const Examples training(features, task.train, task);
    const std::vector<int64_t> rows = training.rows();
    const at::Tensor targets = training.targets().to(device_);
    const int64_t count = std::ssize(rows);
    const std::vector<at::Tensor> parameters = network_->parameters();
    nn::minimise_with_lbfgs(parameters, solver_.lbfgs_iterations, [&] {
      nn::Slope slope;
      for (int64_t begin = 0; begin < count; begin += piece) {
        const int64_t size = std::min(piece, count - begin);
        const at::Tensor logits =
            network_->forward({matrix, std::span(rows).subspan(begin, size), device_}, nullptr);
        at::Tensor loss = objective_.loss(logits, targets.narrow(0, begin, size));
        if (size < count) loss = loss * (static_cast<double>(size) / static_cast<double>(count));
        slope.add(begin == 0 ? with_penalty(loss, count) : loss, parameters);
      }
      return slope;
    });
  }

  [[nodiscard]] at::Tensor with_penalty(at::Tensor loss, int64_t rows) const {
    if (alpha_ == 0) return loss;
    for (const at::Tensor& parameter : network_->parameters()) {
      if (parameter.dim() > 1)
        loss = loss.add((parameter * parameter).sum(), alpha_ / 2 / static_cast<double>(rows));
    }
    return loss;
  }

  // On the device if they fit; otherwise each batch is gathered on the host and sent over.
  [[nodiscard]] at::Tensor resident(const SegmentMatrix& features) const {
    try {
      // Features that only just fit would leave no room to train.
      const at::Tensor headroom = at::empty({device_.is_cpu() ? 0 : 1 << 28}, device_);
      return as_tensor(features).to(device_);
    } catch (const c10::OutOfMemoryError&) {
      log_info("the features do not fit on the GPU, so batches are sent to it one by one");
      return as_tensor(features);
    }
  }

  // Returns the mean loss.
  double train_epoch(const at::Tensor& matrix, const Examples& examples, nn::Adam& optimiser,
                     Random& random) const {
    const std::vector<int64_t> rows = examples.rows();
    const at::Tensor targets = examples.targets().to(device_);
    const int64_t count = std::ssize(rows);
    at::Tensor total = at::zeros({}, at::TensorOptions(device_).dtype(at::kDouble));
    for (int64_t begin = 0; begin < count; begin += settings_.batch_size) {
      const int64_t size = std::min<int64_t>(settings_.batch_size, count - begin);
      const at::Tensor logits =
          network_->forward({matrix, std::span(rows).subspan(begin, size), device_}, &random);
      const at::Tensor loss = objective_.loss(logits, targets.narrow(0, begin, size));
      optimiser.minimise(with_penalty(loss, size));
      total.add_(loss.detach(), size);
    }
    return total.item<double>() / static_cast<double>(count);
  }

  // [rows, classes]; see Objective::scores.
  [[nodiscard]] at::Tensor score(const at::Tensor& matrix, std::span<const int64_t> rows) const {
    at::Tensor all = at::empty({std::ssize(rows), classes_}, at::TensorOptions(device_));
    const std::vector<int64_t> edges = cut_into_batches(rows);
    parallel_for(std::ssize(edges) - 1, [&](int64_t index) {
      const int64_t begin = edges[index];
      const int64_t end = edges[index + 1];
      const at::NoGradGuard no_gradients;
      const Batch batch(matrix, rows.subspan(begin, end - begin), device_);
      all.slice(0, begin, end).copy_(objective_.scores(network_->forward(batch, nullptr)));
    });
    return all;
  }

  NetworkFactory factory_;
  HeadSettings settings_;
  Solver solver_;
  nn::Device place_;
  at::Device device_;
  int64_t classes_ = 0;
  uint64_t seed_ = 0;
  double alpha_ = 0;
  Objective objective_;
  std::unique_ptr<Network> network_;
};

}  // namespace

Head network_head(NetworkFactory factory, const HeadSettings& settings, const Solver& solver) {
  const bool adam = solver.lbfgs_iterations == 0;
  return {.make =
              [factory = std::move(factory), adam, solver,
               used = adam ? settings : HeadSettings()](nn::Device device) {
                if (!adam)
                  device.precision = nn::Precision::exact;  // a line search needs a smooth loss
                return std::make_unique<Trainer>(factory, used, solver, device);
              },
          .needs_validation = adam && solver.early_stopping,
          .epochs = adam ? settings.epochs : 0,
          .uses_device = true,
          .prefers_raw_frames = adam,
          .learns_several_labels = true};
}

}  // namespace mgc
