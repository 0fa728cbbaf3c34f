#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "classifiers/network.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/nn/adam.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

/// Segments with their labels.
struct Examples {
  std::vector<int64_t> rows;
  at::Tensor labels;  // [rows]
};

std::vector<int64_t> rows_of(const SegmentMatrix& features, const std::vector<size_t>& tracks) {
  std::vector<int64_t> rows;
  for (const size_t track : tracks) {
    for (int64_t row = features.offsets[track]; row < features.offsets[track + 1]; ++row)
      rows.push_back(row);
  }
  return rows;
}

struct Example {
  int64_t row;
  int64_t label;
};

std::vector<Example> examples_of(const SegmentMatrix& features,
                                 const std::vector<LabelledTrack>& tracks) {
  std::vector<Example> examples;
  for (const auto& [track, label] : tracks) {
    for (const int64_t row : rows_of(features, {track})) examples.push_back({row, label});
  }
  return examples;
}

Examples unzip(const std::vector<Example>& examples, at::Device device) {
  std::vector<int64_t> rows(examples.size());
  const at::Tensor labels = at::empty({std::ssize(examples)}, at::kLong);
  std::ranges::transform(examples, rows.begin(), &Example::row);
  std::ranges::transform(examples, labels.mutable_data_ptr<int64_t>(), &Example::label);
  return {std::move(rows), labels.to(device)};
}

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

std::vector<float> to_vector(const at::Tensor& tensor) {
  const at::Tensor on_cpu = tensor.cpu();
  const std::span<const float> values = nn::values_of(on_cpu);
  return {values.begin(), values.end()};
}

class Trainer : public Classifier {
 public:
  Trainer(NetworkFactory factory, HeadSettings settings, nn::Device device)
      : factory_(factory),
        settings_(std::move(settings)),
        place_(device),
        device_(nn::torch_device(device)) {}

  TrainingLog fit(const SegmentMatrix& features, const TrainingTask& task) override {
    Random random(task.seed, "training");
    classes_ = task.classes;
    network_ = factory_(settings_, {features.width, classes_}, place_, random);
    seed_ = task.seed;
    nn::Adam optimiser(network_->parameters(), settings_.learning_rate);
    const at::Tensor matrix = resident(features);
    std::vector<Example> training = examples_of(features, task.train);
    const Examples validation = unzip(examples_of(features, task.validation), device_);

    TrainingLog log;
    double best_loss = std::numeric_limits<double>::infinity();
    std::map<std::string, at::Tensor> best;
    for (int number = 1;
         number <= settings_.epochs && number - log.best_epoch <= settings_.patience; ++number) {
      const Stopwatch watch;
      random.shuffle(training);
      Epoch epoch;
      epoch.train_loss = train_epoch(matrix, unzip(training, device_), optimiser, random);
      const at::Tensor guesses = log_probabilities(matrix, validation.rows);
      const at::Tensor scored = settings_.double_softmax ? guesses.exp().log_softmax(1) : guesses;
      epoch.validation_loss =
          -scored.gather(1, validation.labels.unsqueeze(1)).mean(at::kDouble).item<double>();
      epoch.validation_accuracy =
          guesses.argmax(1).eq(validation.labels).mean(at::kDouble).item<double>();
      if (!std::isfinite(epoch.train_loss + epoch.validation_loss)) {
        throw InputError(
            "training diverged in epoch {}. Lower --learning-rate, or scale the features.", number);
      }
      if (epoch.validation_loss < best_loss) {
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

  [[nodiscard]] std::vector<float> predict(const SegmentMatrix& features,
                                           const std::vector<size_t>& tracks) const override {
    return to_vector(log_probabilities(on_host(features), rows_of(features, tracks)).exp_());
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
    return to_vector(network_->forward({on_host(features), rows, device_}, &random).softmax(1));
  }

  void save(const fs::path& path, const Metadata& metadata) const override {
    std::map<std::string, at::Tensor> state = network_->state_dict();
    std::vector<FloatTensor> tensors;
    for (auto& [name, tensor] : state) {
      tensor = tensor.cpu().contiguous();
      tensors.push_back({name, tensor.sizes().vec(), nn::values_of(tensor)});
    }
    write_safetensors(path, tensors, metadata);
  }

 private:
  static at::Tensor on_host(const SegmentMatrix& features) {
    return at::from_blob(features.values.get(), {features.offsets.back(), features.width},
                         at::kFloat);
  }

  // On the device if they fit; otherwise each batch is gathered on the host and sent over.
  [[nodiscard]] at::Tensor resident(const SegmentMatrix& features) const {
    try {
      // Features that only just fit would leave no room to train.
      const at::Tensor headroom = at::empty({device_.is_cpu() ? 0 : 1 << 28}, device_);
      return on_host(features).to(device_);
    } catch (const c10::OutOfMemoryError&) {
      log_info("the features do not fit on the GPU, so batches are sent to it one by one");
      return on_host(features);
    }
  }

  // Returns the mean loss.
  double train_epoch(const at::Tensor& matrix, const Examples& examples, nn::Adam& optimiser,
                     Random& random) const {
    const int64_t count = std::ssize(examples.rows);
    at::Tensor total = at::zeros({}, at::TensorOptions(device_).dtype(at::kDouble));
    for (int64_t begin = 0; begin < count; begin += settings_.batch_size) {
      const int64_t size = std::min<int64_t>(settings_.batch_size, count - begin);
      const at::Tensor logits = network_->forward(
          {matrix, std::span(examples.rows).subspan(begin, size), device_}, &random);
      const at::Tensor loss =
          at::cross_entropy_loss(settings_.double_softmax ? logits.softmax(1) : logits,
                                 examples.labels.narrow(0, begin, size));
      optimiser.minimise(loss);
      total.add_(loss.detach(), size);
    }
    return total.item<double>() / static_cast<double>(count);
  }

  // [rows, classes]
  [[nodiscard]] at::Tensor log_probabilities(const at::Tensor& matrix,
                                             std::span<const int64_t> rows) const {
    at::Tensor all = at::empty({std::ssize(rows), classes_}, at::TensorOptions(device_));
    const std::vector<int64_t> edges = cut_into_batches(rows);
    parallel_for(std::ssize(edges) - 1, [&](int64_t index) {
      const int64_t begin = edges[index];
      const int64_t end = edges[index + 1];
      const at::NoGradGuard no_gradients;
      const Batch batch(matrix, rows.subspan(begin, end - begin), device_);
      all.slice(0, begin, end).copy_(network_->forward(batch, nullptr).log_softmax(1));
    });
    return all;
  }

  NetworkFactory factory_;
  HeadSettings settings_;
  nn::Device place_;
  at::Device device_;
  int64_t classes_ = 0;
  uint64_t seed_ = 0;
  std::unique_ptr<Network> network_;
};

}  // namespace

std::unique_ptr<Classifier> make_trainer(NetworkFactory factory, const HeadSettings& settings,
                                         nn::Device device) {
  return std::make_unique<Trainer>(factory, settings, device);
}

}  // namespace mgc
