#pragma once

#include <functional>

#include "encoders/config_reader.h"
#include "encoders/weights.h"
#include "mgc/encoders/encoder.h"

namespace mgc {

/// From one window's rows to new ones.
using Step = std::function<at::Tensor(const at::Tensor&)>;

inline Step in_turn(std::vector<Step> steps) {
  return [steps = std::move(steps)](at::Tensor x) {
    for (const Step& step : steps) x = step(x);
    return x;
  };
}

/// What a block must know of its rows: those of several windows, one after another.
struct Sequences {
  std::vector<int64_t> lengths;
  /// What Architecture::positions gives for them, if anything.
  at::Tensor positions;

  /// Puts the windows end to end, and takes their lengths.
  at::Tensor join(at::TensorList windows);
  /// `change` may give another number of rows.
  at::Tensor for_each(const at::Tensor& rows, const Step& change);
};

/// From windows of input, which are on the CPU, to their rows of layer 0 on the weights' device. It
/// sets their lengths. The CPU's kernels get one window at a time.
using FrontEnd = std::function<at::Tensor(at::TensorList windows, Sequences&)>;
/// A front end that takes the windows in turn.
FrontEnd for_each_window(Step step);

/// From the rows of one layer to those of the next.
using Block = std::function<at::Tensor(const at::Tensor&, Sequences&)>;
/// From the windows' lengths to a table that all blocks share.
using Positions = std::function<at::Tensor(const std::vector<int64_t>&)>;

/// A native encoder. Its parts are loaded one by one, since a pass may need only some.
struct Architecture {
  InputFormat input;
  /// Of layer 0, of each block's output, and of `final`.
  std::vector<LayerShape> shapes;
  /// A tensor that every checkpoint of the family has; see Weights.
  std::string anchor;
  std::function<FrontEnd(const Weights&)> front_end;
  /// The index counts from 0, as checkpoints do.
  std::function<Block(const Weights&, int index)> block;
  /// To `final`. It is empty when the last block's output is the model's.
  std::function<Block(const Weights&)> output;
  std::function<Positions(const Weights&)> positions;
  /// Whether the blocks take any number of rows, with the shape of layer 0.
  bool resumable = true;
};

/// An `output` that is one layer norm.
std::function<Block(const Weights&)> final_norm(const std::string& name, int64_t width,
                                                double epsilon);

std::unique_ptr<Model> open_native_model(const ModelFiles& files);

}  // namespace mgc
