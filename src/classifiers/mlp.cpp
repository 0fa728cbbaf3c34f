// The head of the paper's text, the larger one that its tables came from, logistic regression,
// which is the same with no hidden layer, and the same on a learned sum of layers.

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <cmath>
#include <optional>

#include "classifiers/heads.h"
#include "classifiers/network.h"
#include "mgc/io/csv.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

/// The first weights are uniform around 0: PyTorch's default, scikit-learn's, or all 0.
enum class Start { pytorch, glorot, zero };

struct MlpLayout {
  std::vector<int64_t> hidden;
  bool batch_norm = false;
  double dropout = 0;
  Start start = Start::pytorch;
  /// If not 0, parts of the features that have one width are summed, by the softmax of so many
  /// times a learnt vector.
  double mix_gain = 0;

  [[nodiscard]] std::optional<double> bound(int64_t inputs, int64_t outputs) const {
    if (start == Start::pytorch) return std::nullopt;
    return start == Start::glorot ? std::sqrt(6 / static_cast<double>(inputs + outputs)) : 0;
  }
};

/// Each hidden layer is linear, optionally batch norm, ReLU and dropout.
class Mlp : public Network {
 public:
  Mlp(const MlpLayout& layout, const HeadShape& shape, nn::Device device, Random& random)
      : mix_gain_(layout.mix_gain), dropout_(layout.dropout), precision_(device.precision) {
    std::vector<int64_t> widths = layout.hidden;
    const std::vector<FeatureForm::Part>& parts = shape.form.parts;
    if (mix_gain_ > 0 && parts.size() > 1 &&
        std::ranges::count(parts, parts[0].width, &FeatureForm::Part::width) == std::ssize(parts)) {
      parts_ = parts;
      mix_ = draw_parameter({std::ssize(parts_)}, 0, device, random);
    }
    widths.insert(widths.begin(), mix_.defined() ? parts_[0].width : shape.segment.width);
    widths.push_back(shape.classes);
    // The names are those of Sequential(Linear, [BatchNorm1d,] ReLU, Dropout, Linear, ...).
    for (size_t index = 0, place = 0; index + 1 < widths.size(); ++index, place += 3) {
      const int64_t outputs = widths[index + 1];
      layers_.push_back({add_dense(std::to_string(place), widths[index], outputs, device, random,
                                   layout.bound(widths[index], outputs))});
      if (!layout.batch_norm || index + 2 == widths.size()) continue;
      const nn::BatchNorm& norm =
          layers_.back().norm.emplace(nn::BatchNorm::create(outputs, nn::torch_device(device)));
      ++place;
      for (const auto& [name, tensor] : {std::pair{"weight", norm.scale},
                                         {"bias", norm.shift},
                                         {"running_mean", norm.running_mean},
                                         {"running_var", norm.running_variance}})
        parameters_.add(fmt::format("{}.{}", place, name), tensor);
    }
    if (mix_.defined()) parameters_.add("mix", mix_);
  }

  at::Tensor forward(const Batch& batch, Random* training) const override {
    return logits(
        [&](const Step& first) {
          return batch.map([&](const Batch& some) {
            const nn::QuantisedRows bytes = mix_.defined() ? nn::QuantisedRows() : some.quantised();
            const bool needs_floats = !bytes.words.defined() || at::GradMode::is_enabled();
            return first(needs_floats ? some.all() : at::Tensor(), bytes);
          });
        },
        [&](int64_t /*width*/) { return relu_and_dropout(dropout_, training); },
        training != nullptr);
  }

  [[nodiscard]] std::string stack_key() const override {
    return fmt::format("mlp {} {} {}", dropout_, mix_gain_, layers_[0].norm.has_value());
  }

  [[nodiscard]] StackedNetwork stacked(const StackOf& stack_of, int64_t rows) const override {
    Mlp all = *this;
    int64_t widest = 0;
    for (Stage& layer : all.layers_) {
      widest = std::max(widest, layer.bias.size(0));
      layer.weight = stack_of(layer.weight);
      layer.bias = stack_of(layer.bias);
      if (auto& norm = layer.norm) {
        norm = {stack_of(norm->scale), stack_of(norm->shift), stack_of(norm->running_mean),
                stack_of(norm->running_variance)};
      }
    }
    if (mix_.defined()) all.mix_ = stack_of(mix_);
    const nn::DropoutMasks masks(dropout_, rows * widest, layers_[0].weight.device());
    return [all, masks, rows](const at::Tensor& x, std::span<Random* const> training) {
      return all.logits([&](const Step& first) { return first(x, {}); },
                        [&](int64_t width) {
                          std::vector<uint32_t> seeds;
                          for (Random* own : training)
                            seeds.push_back(relu_and_dropout(all.dropout_, own).seed);
                          return nn::DenseOptions{.relu = true, .mask = masks(seeds, rows, width)};
                        },
                        true);
    };
  }

  [[nodiscard]] Findings findings() const override {
    Findings findings;
    for (int64_t index = 0; const FeatureForm::Part& part : parts_)
      findings.layer_weights.push_back({part.name, shares()[index++].item<double>()});
    return findings;
  }

 private:
  using Step = std::function<at::Tensor(const at::Tensor&, const nn::QuantisedRows&)>;

  // `on_input` applies the first layer to the batch, and `hidden` says what follows a hidden layer.
  at::Tensor logits(const std::function<at::Tensor(const Step&)>& on_input,
                    const std::function<nn::DenseOptions(int64_t width)>& hidden,
                    bool is_training) const {
    at::Tensor x;
    for (const Stage& layer : layers_) {
      const auto activation = [&] {
        return &layer != &layers_.back() ? hidden(layer.bias.size(-1)) : nn::DenseOptions();
      };
      const auto linear = [&](const at::Tensor& rows, const nn::QuantisedRows& quantised) {
        nn::DenseOptions options = layer.norm ? nn::DenseOptions() : activation();
        options.quantised = quantised;
        // Nearly all the work is in the first layer.
        if (&layer == layers_.data())
          options.lowest = nn::allowed(precision_, nn::Arithmetic::int7);
        return layer(rows, options);
      };
      x = x.defined() ? linear(x, {})
                      : on_input([&](const at::Tensor& rows, const nn::QuantisedRows& quantised) {
                          return linear(mixed(rows), quantised);
                        });
      if (layer.norm) x = (*layer.norm)(x, is_training, activation());
    }
    return x;
  }

  [[nodiscard]] at::Tensor shares() const { return (mix_gain_ * mix_).softmax(-1); }

  [[nodiscard]] at::Tensor mixed(const at::Tensor& rows) const {
    if (!mix_.defined()) return rows;
    return (rows.unflatten(-1, {mix_.size(-1), -1}) * shares().unsqueeze(-1).unsqueeze(-3)).sum(-2);
  }

  struct Stage : Dense {
    std::optional<nn::BatchNorm> norm;
  };

  std::vector<Stage> layers_;
  std::vector<FeatureForm::Part> parts_;
  at::Tensor mix_;
  double mix_gain_;
  double dropout_;
  nn::Precision precision_;
};

NetworkFactory mlp_factory(const MlpLayout& layout) {
  return [layout](const HeadShape& shape, nn::Device device, Random& random) {
    return std::make_unique<Mlp>(layout, shape, device, random);
  };
}

}  // namespace

Head mlp_head(HeadOptions& options) {
  const bool lbfgs = options.choice("solver", {"adam", "lbfgs"}) == "lbfgs";
  const std::vector<int64_t> hidden = options.widths("widths", lbfgs ? "100" : "128x64");
  Solver solver{
      .adam = options.settings().over({.patience = 10}),
      .alpha = [alpha = options.number("alpha", lbfgs ? 1e-4 : 0, 0, 1e6)](int) { return alpha; }};
  if (lbfgs) {
    solver.lbfgs_iterations = options.whole("iterations", 200, 1, 1'000'000);
  } else {
    solver.early_stopping = options.choice("early-stopping", {"true", "false"}) == "true";
  }
  const bool stops_early = !lbfgs && solver.early_stopping;
  if (stops_early) {
    const bool as_published = solver.adam.double_softmax;
    solver.label_smoothing = options.number("smoothing", as_published ? 0 : 0.2, 0, 0.9);
    solver.keeps_most_accurate =
        options.choice("keep", as_published ? Row{"loss", "accuracy"} : Row{"accuracy", "loss"}) ==
        "accuracy";
  }
  Head head = network_head(
      mlp_factory({hidden, false, solver.adam.dropout, lbfgs ? Start::glorot : Start::pytorch}),
      solver);
  head.revision = stops_early ? 1 : 0;
  return head;
}

Head paper_mlp_head(HeadOptions& options) {
  const AdamSettings adam = options.settings().over({});
  return network_head(mlp_factory({{128, 64, 64}, true, adam.dropout}), {.adam = adam});
}

// The probe of the MARBLE benchmark (Yuan and others, 2023).
Head marble_mlp_head(HeadOptions& options) {
  const AdamSettings adam = options.settings().over(
      {.epochs = 100, .patience = 20, .batch_size = 64, .learning_rate = 5e-3, .dropout = 0.2});
  return network_head(mlp_factory({.hidden = {512}, .dropout = adam.dropout, .mix_gain = 1}),
                      {.adam = adam, .halves_after = 6});
}

// Its gain lets Adam's small steps move the shares within a few epochs.
Head layer_sum_head(HeadOptions& options) {
  const AdamSettings adam = options.settings().over({});
  Head head = network_head(
      mlp_factory(
          {.hidden = options.widths("widths", "128x64"), .dropout = adam.dropout, .mix_gain = 10}),
      {.adam = adam});
  head.input.parts = HeadInput::Parts::several_of_one_width;
  head.input.prefers_raw_frames = false;  // or the layer with the largest values would start ahead
  return head;
}

Head logreg_head(HeadOptions& options) {
  // For two classes scikit-learn has one vector of weights. Here each class takes half of it, which
  // would halve the penalty.
  const auto alpha = [c = options.number("c", 1, 1e-9, 1e12)](int classes) {
    return (classes == 2 ? 2 : 1) / c;
  };
  return network_head(
      mlp_factory({.start = Start::zero}),
      {.lbfgs_iterations = options.whole("iterations", 100, 1, 1'000'000), .alpha = alpha});
}

}  // namespace mgc
