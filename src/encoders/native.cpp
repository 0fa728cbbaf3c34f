#include "encoders/native.h"

#include <ATen/ATen.h>

#include "encoders/families.h"
#include "mgc/core/parallel.h"
#include "mgc/core/stop.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

FrontEnd one_at_a_time(FrontEnd front_end) {
  return for_each_window([front_end = std::move(front_end)](const at::Tensor& window) {
    Sequences alone;
    return front_end(window, alone);
  });
}

class NativeEncoder : public Encoder {
 public:
  NativeEncoder(const Architecture& architecture, const Weights& weights, const Pass& pass)
      : wanted_(pass.layers),
        first_(pass.start.value_or(Layer{0})),
        device_(weights.device()),
        precision_(weights.precision()) {
    const int depth = static_cast<int>(architecture.shapes.size()) - 2;
    blocks_.resize(static_cast<size_t>(std::min(wanted_.back().index, depth) - first_.index));
    const auto load = [&](int64_t job) {
      if (job > 0) {
        blocks_[job - 1] = architecture.block(weights, first_.index + static_cast<int>(job) - 1);
      } else if (!pass.start) {
        front_end_ = architecture.front_end(weights);
        if (!nn::takes_batches(device_)) front_end_ = one_at_a_time(front_end_);
      }
    };
    if (!weights.is_tuned()) parallel_jobs(std::ssize(blocks_) + 1, 4, load);
    // Whether gradients are on is known to this thread alone.
    for (int64_t job = 1; weights.is_tuned() && job <= std::ssize(blocks_); ++job) load(job);
    if (architecture.positions) positions_ = architecture.positions(weights);
    if (wanted_.back() == Layer::final() && architecture.output)
      output_ = architecture.output(weights);
  }

  void encode(const std::vector<at::Tensor>& windows, const Emit& emit) const override {
    Sequences sequences;
    const auto offer = [&](Layer layer, const at::Tensor& state) {
      if (std::binary_search(wanted_.begin(), wanted_.end(), layer))
        emit(layer, state.split_with_sizes(sequences.lengths));
    };
    // `fast` stores 16 bits. Rounding each state so makes going on from a stored one exact.
    const auto as_stored = [&](const at::Tensor& state) {
      return precision_ == nn::Precision::fast ? nn::round_to_half(state) : state;
    };
    at::Tensor state = front_end_ ? as_stored(front_end_(windows, sequences))
                                  : nn::to_device(sequences.join(windows), device_);
    Layer layer = first_;
    offer(layer, state);
    if (positions_) sequences.positions = positions_(sequences.lengths);
    for (const Block& block : blocks_) {
      stop_if_requested();
      state = as_stored(block(state, sequences));
      offer(Layer{++layer.index}, state);
    }
    offer(Layer::final(), output_ ? output_(state, sequences) : state);
  }

 private:
  std::vector<Layer> wanted_;
  Layer first_;
  at::Device device_;
  nn::Precision precision_;
  FrontEnd front_end_;
  Positions positions_;
  std::vector<Block> blocks_;
  Block output_;
};

class NativeBlocks : public TunableBlocks {
 public:
  NativeBlocks(Architecture architecture, Weights weights, Pass pass)
      : architecture_(std::move(architecture)),
        weights_(std::move(weights)),
        pass_(std::move(pass)) {
    weights_.keep_in(parameters_);
    const NativeEncoder reads_them(architecture_, weights_, pass_);
  }

  [[nodiscard]] const std::map<std::string, at::Tensor>& parameters() const override {
    return parameters_;
  }

  [[nodiscard]] std::unique_ptr<Encoder> encoder() const override {
    return std::make_unique<NativeEncoder>(architecture_, weights_, pass_);
  }

 private:
  Architecture architecture_;
  std::map<std::string, at::Tensor> parameters_;
  Weights weights_;
  Pass pass_;
};

class NativeModel : public Model {
 public:
  NativeModel(Architecture architecture, std::function<Weights(nn::Device)> weights)
      : architecture_(std::move(architecture)), weights_(std::move(weights)) {
    facts_ = {"native",
              architecture_.input,
              {},
              architecture_.shapes,
              architecture_.resumable,
              static_cast<int>(architecture_.shapes.size()) - 2};
    for (int index = 0; index + 1 < std::ssize(facts_.shapes); ++index)
      facts_.layers.push_back({index});
    facts_.layers.push_back(Layer::final());
  }

  [[nodiscard]] const ModelFacts& facts() const override { return facts_; }

  [[nodiscard]] std::unique_ptr<Encoder> load(const Pass& pass, nn::Device device) const override {
    return std::make_unique<NativeEncoder>(architecture_, weights_(device), pass);
  }

  [[nodiscard]] std::unique_ptr<TunableBlocks> tune(const Pass& pass,
                                                    nn::Device device) const override {
    return std::make_unique<NativeBlocks>(architecture_, weights_(device), pass);
  }

 private:
  Architecture architecture_;
  std::function<Weights(nn::Device)> weights_;
  ModelFacts facts_;
};

}  // namespace

at::Tensor Sequences::join(at::TensorList windows) {
  lengths.clear();
  for (const at::Tensor& window : windows) lengths.push_back(window.size(0));
  return windows.size() == 1 ? windows[0] : at::cat(windows);
}

at::Tensor Sequences::for_each(const at::Tensor& rows, const Step& change) {
  std::vector<at::Tensor> windows = rows.split_with_sizes(lengths);
  for (at::Tensor& window : windows) window = change(window);
  return join(windows);
}

FrontEnd for_each_window(Step step) {
  return [step = std::move(step)](at::TensorList windows, Sequences& sequences) {
    std::vector<at::Tensor> rows = windows.vec();
    for (at::Tensor& window : rows) window = step(window);
    return sequences.join(rows);
  };
}

std::function<Block(const Weights&)> final_norm(const std::string& name, int64_t width,
                                                double epsilon) {
  return [=](const Weights& weights) -> Block {
    return [norm = weights.norm(name, width, epsilon)](
               const at::Tensor& x, Sequences& /*sequences*/) { return norm(x); };
  };
}

std::unique_ptr<Model> open_native_model(const ModelFiles& files) {
  Architecture architecture = read_architecture(files);
  const auto weights = [paths = files.weights, anchor = architecture.anchor](nn::Device device) {
    return Weights(paths, anchor, device);
  };
  // A damaged file is refused now, before any audio is read.
  if (!files.weights.empty()) weights({});
  return std::make_unique<NativeModel>(std::move(architecture), weights);
}

std::unique_ptr<Model> random_model(const Json& config) {
  const ConfigReader reader(config, "the config");
  return std::make_unique<NativeModel>(family_of(reader).read(reader, reader),
                                       [](nn::Device device) { return Weights(device); });
}

}  // namespace mgc
