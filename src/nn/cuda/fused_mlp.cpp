#include "mgc/nn/fused_mlp.h"

#include <fmt/format.h>

#include <mutex>

#include "mgc/core/parallel.h"
#include "mgc/nn/gpu.h"
#include "mgc/nn/tensors.h"
#include "nn/backend.h"
#include "nn/cuda/kernel.h"

namespace mgc::nn {
namespace {

// Past this width a step is mostly multiplications, which cuBLAS spreads over the whole card.
constexpr int64_t widest_layer = 1024;
// Enough for the first layer's gradient on 1,024 inputs, and for all the rest beside it.
constexpr int64_t least_blocks = 24;

// The folds of a layer share one copy. The matrix must not change while that is held.
std::shared_ptr<at::Tensor> shared_copy(const at::Tensor& matrix, at::Device device,
                                        at::ScalarType type) {
  if (matrix.device() == device && matrix.scalar_type() == type)
    return std::make_shared<at::Tensor>(matrix);
  static std::mutex mutex;
  static std::map<std::tuple<const void*, int, at::ScalarType>, std::weak_ptr<at::Tensor>> copies;
  const std::lock_guard lock(mutex);
  std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<at::Tensor>& known = copies[{matrix.const_data_ptr(), device.index(), type}];
  if (std::shared_ptr<at::Tensor> copy = known.lock()) return copy;
  auto copy = std::make_shared<at::Tensor>(to_device_if_room(matrix, device, type));
  wait_for({device.index()});
  known = copy;
  return copy;
}

}  // namespace

struct FusedMlp::State {
  std::shared_ptr<at::Tensor> features;
  at::Tensor steps_done;
  at::Device device = features->device();
  const cuda::Card& card = cuda::card_of(device);
  /// Two blocks to a multiprocessor if there is room, since each often waits.
  int stages = card.shared_bytes > 200'000 ? 4 : 3;
  cuda::MlpArguments arguments{};
  std::vector<at::Tensor> workspace;

  void* zeros(int64_t rows, int64_t columns, at::ScalarType type = at::kFloat) {
    return workspace.emplace_back(at::zeros({rows, columns}, at::device(device).dtype(type)))
        .data_ptr();
  }

  [[nodiscard]] at::Tensor upload(const at::Tensor& numbers) const {
    return to_device(numbers, device).to(at::kInt);
  }

  void launch(const char* function, int64_t blocks, bool cooperative,
              cuda::MlpArguments& given) const {
    const cuda::Kernel kernel{
        "mlp.cu", function,
        fmt::format("TYPE={} STAGES={}", cuda::name_of(features->scalar_type()), stages)};
    const int shared_bytes = cuda::tile_index_bytes + stages * cuda::tile_stage_bytes;
    kernel.launch(device, {{blocks, 1, 1}, cuda::mlp_threads, shared_bytes, cooperative}, &given);
  }
};

std::unique_ptr<FusedMlp> FusedMlp::create(const PlainMlp& network, Adam& adam,
                                           const at::Tensor& features, const Training& training) {
  const at::Device device = network.layers.front().weight.device();
  const auto is_wide = [](const PlainMlp::Layer& layer) {
    return layer.bias.numel() > widest_layer;
  };
  // Rows are copied 16 bytes at a time, and numbered in 32 bits.
  if (!cuda::uses_kernels(device) || features.size(1) % 8 != 0 || features.size(0) > INT32_MAX ||
      network.layers.size() > cuda::mlp_most_layers || std::ranges::any_of(network.layers, is_wide))
    return nullptr;
  auto copy =
      shared_copy(features, device, type_for(allowed(network.precision, Arithmetic::int8), device));
  return copy->defined() ? std::make_unique<FusedMlp>(network, adam, std::move(copy), training)
                         : nullptr;
}

FusedMlp::FusedMlp(const PlainMlp& network, Adam& adam, std::shared_ptr<at::Tensor> features,
                   const Training& training)
    : state_(new State{std::move(features), adam.step_}) {
  const auto floats = cuda::pointer_or_null<float>;
  const auto parameter = [&](const at::Tensor& tensor) -> cuda::MlpParameter {
    const auto is_it = [&](const at::Tensor& other) { return other.is_same(tensor); };
    const auto index = std::ranges::find_if(adam.parameters_, is_it) - adam.parameters_.begin();
    return {floats(tensor), floats(adam.means_.at(index)), floats(adam.variances_.at(index))};
  };
  cuda::MlpArguments& a =
      state_->arguments = {.depth = static_cast<int>(network.layers.size()),
                           .features = state_->features->const_data_ptr(),
                           .batch_size = training.batch_size,
                           .steps_done = floats(adam.step_),
                           .learning_rate = static_cast<float>(adam.learning_rate_),
                           .beta1 = Adam::beta1,
                           .beta2 = Adam::beta2,
                           .adam_epsilon = Adam::epsilon,
                           .momentum = BatchNorm::momentum,
                           .norm_epsilon = BatchNorm::epsilon,
                           .dropout = static_cast<float>(network.dropout),
                           .smoothing = static_cast<float>(training.smoothing),
                           .alpha = static_cast<float>(training.alpha),
                           .double_softmax = training.double_softmax};
  const at::ScalarType type = state_->features->scalar_type();
  const int64_t tiles = std::max<int64_t>(
      divide_up(std::min<int64_t>(training.batch_size, state_->features->size(0)), cuda::tile_rows),
      state_->card.multiprocessors);
  for (int depth = 0; const PlainMlp::Layer& given : network.layers) {
    cuda::MlpLayer& layer = a.layers[depth] = {static_cast<int>(given.weight.size(0)),
                                               static_cast<int>(given.weight.size(1))};
    layer.pitch = static_cast<int>(divide_up(layer.outputs, cuda::tile_strip)) * cuda::tile_strip;
    layer.weight = parameter(given.weight);
    layer.bias = parameter(given.bias);
    const auto activations = [&](at::ScalarType of) {
      return state_->zeros(tiles * cuda::tile_rows, layer.pitch, of);
    };
    if (given.norm) {
      layer.scale = parameter(given.norm->scale);
      layer.shift = parameter(given.norm->shift);
      layer.running_mean = floats(given.norm->running_mean);
      layer.running_variance = floats(given.norm->running_variance);
      layer.norm_gradient = static_cast<float*>(activations(at::kFloat));
    }
    layer.forward_weight = state_->zeros(layer.inputs, layer.pitch, type);
    if (depth > 0)
      layer.backward_weight = state_->zeros(layer.outputs, a.layers[depth - 1].pitch, type);
    layer.linear = static_cast<float*>(activations(at::kFloat));
    layer.output = activations(type);
    layer.gradient = activations(type);
    layer.sums = static_cast<float*>(state_->zeros(tiles * cuda::mlp_sums, layer.pitch));
    ++depth;
  }
}

FusedMlp::~FusedMlp() = default;

at::Tensor FusedMlp::train(std::span<const int64_t> rows, const at::Tensor& labels,
                           const std::function<uint32_t()>& draw) {
  cuda::MlpArguments a = state_->arguments;
  a.count = std::ssize(rows);
  const int64_t steps = divide_up(a.count, a.batch_size);
  const at::Tensor drawn = at::empty({steps * (a.depth - 1)}, at::kInt);
  std::generate_n(static_cast<uint32_t*>(drawn.data_ptr()), drawn.numel(), draw);
  const int64_t blocks =
      std::min<int64_t>(std::max(divide_up(a.batch_size, cuda::tile_rows), least_blocks),
                        state_->card.multiprocessors);
  const at::Tensor examples = state_->upload(view_of(rows));
  const at::Tensor classes = state_->upload(labels);
  const at::Tensor seeds = state_->upload(drawn);
  const at::Tensor arrivals = examples.new_zeros({1}, at::kLong);
  const at::Tensor losses = examples.new_empty({blocks * cuda::mlp_threads}, at::kDouble);
  a.rows = examples.const_data_ptr<int>();
  a.labels = classes.const_data_ptr<int>();
  a.seeds = cuda::pointer_or_null<unsigned>(seeds);
  a.arrivals = cuda::pointer_or_null<unsigned long long>(arrivals);
  a.losses = losses.mutable_data_ptr<double>();
  state_->launch("train_epoch", blocks, /*cooperative=*/true, a);
  state_->steps_done += steps;
  return losses.sum();
}

at::Tensor FusedMlp::logits(std::span<const int64_t> rows) const {
  cuda::MlpArguments a = state_->arguments;
  a.count = std::ssize(rows);
  const cuda::MlpLayer& last = a.layers[a.depth - 1];
  const at::Tensor examples = state_->upload(view_of(rows));
  const at::Tensor padded = examples.new_empty({a.count + cuda::tile_rows, last.pitch}, at::kFloat);
  a.rows = examples.const_data_ptr<int>();
  a.logits = padded.mutable_data_ptr<float>();
  state_->launch("evaluate", state_->card.multiprocessors, /*cooperative=*/false, a);
  return padded.slice(0, 0, a.count).slice(1, 0, last.outputs);
}

}  // namespace mgc::nn
