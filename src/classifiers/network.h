#pragma once

#include "classifiers/examples.h"
#include "mgc/nn/dense.h"
#include "mgc/nn/parameters.h"

namespace mgc {

/// Segments, gathered when a network first reads them.
class Batch {
 public:
  Batch(const SegmentReader& reader, std::span<const int64_t> rows)
      : reader_(reader), rows_(rows) {}

  /// [segments, a segment's values]
  [[nodiscard]] at::Tensor all() const { return reader_(rows_); }
  /// The same, or undefined unless the features were quantised once.
  [[nodiscard]] nn::QuantisedRows quantised() const {
    const auto& once = reader_.features().quantised;
    return once ? once->gather(rows_) : nn::QuantisedRows();
  }

  struct Tracks {
    std::vector<int64_t> rows;
    std::vector<int64_t> lengths;
  };

  /// If each segment is a whole track: all their rows, and how many each has.
  [[nodiscard]] Tracks whole_tracks() const;
  [[nodiscard]] Batch with_rows(std::span<const int64_t> rows) const { return {reader_, rows}; }

  /// Applies a function that treats each row alone. A very large batch goes
  /// through it in pieces, so that its features are never copied whole.
  at::Tensor map(const std::function<at::Tensor(const Batch&)>& function) const;

 private:
  const SegmentReader& reader_;
  std::span<const int64_t> rows_;
};

/// Uniform from -`bound` to `bound`.
at::Tensor draw_parameter(at::IntArrayRef sizes, double bound, nn::Device device, Random& random);

struct Dense {
  at::Tensor weight;  // [in, out]
  at::Tensor bias;

  at::Tensor operator()(const at::Tensor& x, const nn::DenseOptions& options = {}) const {
    return nn::dense(x, weight, bias, options);
  }
};

/// For a hidden layer. `training` is that of Network::forward.
nn::DenseOptions relu_and_dropout(double dropout, Random* training);

/// Heads of one shape in training, as one model. From [heads, rows, width] it gives their logits.
/// Each head draws its dropout from its own Random, which is null where there is no head.
using StackedNetwork = std::function<at::Tensor(const at::Tensor&, std::span<Random* const>)>;
/// From one of a network's tensors to the stack of that tensor of every head.
using StackOf = std::function<at::Tensor(const at::Tensor&)>;

/// A neural head, as the one trainer sees it.
class Network {
 public:
  virtual ~Network() = default;
  /// Returns logits, [rows, classes]. `training` draws the dropout; null is evaluation mode.
  virtual at::Tensor forward(const Batch& batch, Random* training) const = 0;
  [[nodiscard]] const nn::Parameters& parameters() const { return parameters_; }
  [[nodiscard]] virtual Findings findings() const { return {}; }
  /// All that heads must share to be stacked, but for their tensors' sizes. Empty if they cannot
  /// be.
  [[nodiscard]] virtual std::string stack_key() const { return {}; }
  [[nodiscard]] virtual StackedNetwork stacked(const StackOf& /*stack_of*/,
                                               int64_t /*rows*/) const {
    return {};
  }

 protected:
  /// Its weights start uniform from -`bound` to `bound`, by default as those of PyTorch's Linear.
  Dense add_dense(const std::string& name, int64_t inputs, int64_t outputs, nn::Device device,
                  Random& random, std::optional<double> bound = {});

  nn::Parameters parameters_;
};

using NetworkFactory =
    std::function<std::unique_ptr<Network>(const HeadShape&, nn::Device, Random&)>;

/// How the one trainer minimises a network's loss.
struct Solver {
  /// L-BFGS on all segments at once; or, if 0, Adam on shuffled batches as `adam` says.
  int lbfgs_iterations = 0;
  AdamSettings adam;
  /// With Adam: whether to keep the weights with the lowest validation loss.
  bool early_stopping = true;
  /// These two count where a track's segments vote on its one genre. A short segment often does not
  /// show that genre, so confident mistakes raise the validation loss while accuracy still gains.
  double label_smoothing = 0;
  bool keeps_most_accurate = false;
  /// If not 0, validation accuracy alone counts as a gain, and the learning rate halves whenever
  /// more than so many epochs have brought none. In tagging the loss takes its place.
  int halves_after = 0;
  /// The loss gains alpha / 2 times the squared weights, over the number of segments in a step.
  /// It may depend on the number of classes.
  std::function<double(int classes)> alpha = [](int) { return 0.0; };
};

Head network_head(NetworkFactory factory, const Solver& solver,
                  const std::optional<Clips>& clips = {});

}  // namespace mgc
