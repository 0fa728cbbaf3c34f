#pragma once

// The layers of networks that are trained from scratch. Such a network is a function from one Flow
// to another. Its first pass creates the weights, and every later pass meets them in that order.

#include "mgc/core/random.h"
#include "mgc/nn/parameters.h"
#include "mgc/nn/precision.h"

namespace mgc::nn {

/// The size of a kernel, a stride or a pool. On a waveform only `time` counts.
struct Extent {
  Extent(int64_t both) : time(both), frequency(both) {}  // NOLINT(google-explicit-constructor)
  Extent(int64_t time, int64_t frequency) : time(time), frequency(frequency) {}

  int64_t time;
  int64_t frequency;
};

/// `leaky` has the slope 0.2 below zero.
enum class Rectifier { none, relu, leaky };

struct Sliding {
  Extent stride = 1;
  /// Pads with zeros, so that only the stride shrinks the output.
  bool same = false;
};

/// What is done in one step with a batch norm, in the order of the members.
struct AroundNorm {
  Rectifier before = Rectifier::none;
  Rectifier after = Rectifier::none;
  /// A max pool.
  Extent pool = 1;
};

/// A name begins with the number of its layer, among those that hold anything.
struct FlowWeights {
  Parameters& parameters;
  /// In the order in which a pass meets them.
  std::vector<at::Tensor> held;
};

/// One pass through a network.
struct FlowPass {
  FlowWeights& weights;
  /// Draws the weights that do not exist yet. If it is null they are left unset, which is enough to
  /// learn a network's size.
  Random* creating = nullptr;
  /// Draws the dropout; null is evaluation mode.
  Random* training = nullptr;
  /// Of a waveform; 0 for a spectrogram.
  double sample_rate = 0;
  /// On the CPU's kernels, `fast` lets wide convolutions and dense layers multiply in 16 bits.
  Precision precision = Precision::exact;

  size_t next_weight = 0;
  int layers = 0;
  /// Of all layers' outputs so far.
  uint64_t activation_bytes = 0;
};

/// A batch on its way through a network. Channels come last: it is [batch, time, frequency,
/// channels], [batch, 1, time, channels] for a waveform, [batch, time, channels] as a sequence, or
/// [batch, channels].
class Flow {
 public:
  /// `segments` is [batch, time, frequency], with one frequency for a waveform.
  static Flow begin(FlowPass& pass, const at::Tensor& segments);

  [[nodiscard]] const at::Tensor& values() const { return values_; }
  [[nodiscard]] int64_t channels() const { return values_.size(-1); }

  // On waveforms and spectrograms. A pool shrinks to fit an axis that is shorter.
  [[nodiscard]] Flow conv(int64_t filters, Extent kernel, const Sliding& sliding = {}) const;
  /// Fixed gammatone filters on the waveform itself, evenly spaced in ERB from 100 Hz.
  [[nodiscard]] Flow gammatone(int64_t filters, int64_t taps, bool same) const;
  [[nodiscard]] Flow max_pool(Extent size) const;
  [[nodiscard]] Flow max_pool(Extent size, const Sliding& sliding) const;
  [[nodiscard]] Flow average_pool(Extent size) const;
  /// Of a spectrogram: a step for each time, with all its frequencies as channels.
  [[nodiscard]] Flow by_time() const;
  /// A step for each time and frequency.
  [[nodiscard]] Flow by_position() const;

  // On sequences.
  /// Every state of a GRU.
  [[nodiscard]] Flow gru(int64_t width) const;
  /// The last states of two GRUs that run in opposite directions.
  [[nodiscard]] Flow gru_both_ways(int64_t width) const;
  /// Every state of h[t] = relu(W x[t] + b + u * h[t-1]), with |u| bounded so that the state at
  /// most doubles over the sequence. With `long_memory`, u starts near 1.
  [[nodiscard]] Flow indrnn(int64_t width, bool long_memory) const;
  [[nodiscard]] Flow last_step() const;
  /// Adds a learned vector to each step.
  [[nodiscard]] Flow with_positions() const;
  [[nodiscard]] Flow self_attention(int64_t heads) const;

  // On any.
  [[nodiscard]] Flow dense(int64_t width) const;
  [[nodiscard]] Flow batch_norm(const AroundNorm& around = {}) const;
  [[nodiscard]] Flow layer_norm() const;
  [[nodiscard]] Flow activate(Rectifier rectifier) const;
  [[nodiscard]] Flow relu() const { return activate(Rectifier::relu); }
  [[nodiscard]] Flow elu() const;
  [[nodiscard]] Flow gelu() const;
  [[nodiscard]] Flow dropout(double rate) const;
  [[nodiscard]] Flow operator+(const Flow& other) const;
  /// Side by side, as more channels.
  static Flow join(const std::vector<Flow>& parts);
  // These three leave [batch, channels].
  [[nodiscard]] Flow flatten() const;
  [[nodiscard]] Flow global_mean() const;
  [[nodiscard]] Flow global_max() const;

 private:
  /// How a weight starts: uniform from `low` to `high`.
  struct Start {
    double low = 0;
    double high = 0;
    bool trained = true;
  };

  Flow(FlowPass& pass, at::Tensor values) : pass_(&pass), values_(std::move(values)) {}

  [[nodiscard]] Flow next(at::Tensor values) const;
  /// The next weight, as one of the latest layer. Of four axes, the second lies last in memory.
  [[nodiscard]] at::Tensor weight(const std::string& name, at::IntArrayRef shape,
                                  Start start) const;
  /// Begins a layer with its weight, [outputs, inputs, ...], by Glorot's rule, and a bias of 0.
  [[nodiscard]] std::pair<at::Tensor, at::Tensor> affine(at::IntArrayRef shape) const;
  /// Along the two middle axes.
  [[nodiscard]] std::array<int64_t, 2> sizes_of(Extent extent) const;
  [[nodiscard]] std::array<int64_t, 2> pool_of(Extent extent) const;
  [[nodiscard]] std::array<int64_t, 2> padding_for(std::array<int64_t, 2> kernel,
                                                   const Sliding& sliding) const;
  /// All states, and the last of each direction.
  [[nodiscard]] std::tuple<at::Tensor, at::Tensor> run_gru(int64_t width, bool both_ways) const;

  FlowPass* pass_;
  at::Tensor values_;
};

}  // namespace mgc::nn
