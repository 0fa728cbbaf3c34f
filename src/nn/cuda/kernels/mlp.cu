// A whole epoch of an MLP in one launch. As separate operations a step is some sixty kernels, each
// shorter than its launch.
//
// Blocks share out a batch's rows for the forward and backward passes, and then the weights for
// their gradients and Adam's step. They meet at a barrier in between, and at each batch norm. Every
// sum has a fixed order, so the result depends on neither the number of blocks nor other work.

#include "tile.cuh"

template <typename Body>
void for_rows(Body body) {
#pragma unroll
  for (int i = 0; i < 8; ++i) body(i);
}

/// Four columns of a row of `width` parameters, which is not padded.
Four read(const float* row, int column, int width) {
  if (width % 4 == 0 && column < width) return load(row + column);
  return each([&](int i) { return column + i < width ? row[column + i] : 0.0F; });
}

void write(float* row, int column, int width, Four x) {
  if (width % 4 == 0 && column < width) return store(row + column, x);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (column + i < width) row[column + i] = x.at[i];
  }
}

Four column_sums(Four x) {
  return each([&](int i) { return column_sum(x.at[i]); });
}

/// The CPU's hash, so that both drop the same units.
bool is_dropped(unsigned position, unsigned seed, float rate) {
  unsigned hash = position * 0x9e3779b1U ^ seed;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return static_cast<float>(hash >> 8) < rate * 0x1p24F;
}

/// A lane's part of one layer, for one tile of rows and 128 columns.
struct Patch {
  const MlpLayer& layer;
  int tile;
  /// How many of the tile's rows there are.
  int rows;
  int first_column;

  int column() const { return first_column + own_column(); }
  /// The same for all lanes of a warp.
  bool exists() const { return column() < layer.pitch; }
  int row(int i) const { return tile * tile_rows + own_row(i); }
  template <typename T>
  T* in(T* workspace, int i) const {
    return workspace + static_cast<long>(row(i)) * layer.pitch + column();
  }
  Four of(const float* parameter) const { return read(parameter, column(), layer.outputs); }
  float* sum(MlpSum kind, int of_tile) const {
    return layer.sums + (static_cast<long>(of_tile) * mlp_sums + kind) * layer.pitch + column();
  }

  Tile load_from(const float* workspace) const {
    Tile x;
    for_rows([&](int i) { x.row[i] = load(in(workspace, i)); });
    return x;
  }

  template <typename T>
  void store_in(T* workspace, const Tile& x) const {
    for_rows([&](int i) { store(in(workspace, i), x.row[i]); });
  }

  /// Adds up `function(i)` over the tile's rows, and notes that for the other blocks.
  template <typename Function>
  Four add_up(MlpSum kind, Function function) const {
    Four total = 0;
    for_rows([&](int i) { total = total + (own_row(i) < rows ? function(i) : Four(0)); });
    total = column_sums(total);
    if (lane() < 4) store(sum(kind, tile), total);
    return total;
  }
};

/// The passes over one batch.
struct Pass {
  const MlpArguments& a;
  /// Its place among the examples.
  long first;
  int size;

  int tiles() const { return (size + tile_rows - 1) / tile_rows; }
  int rows_in(int tile) const { return min(tile_rows, size - tile * tile_rows); }

  /// The columns of a workspace's rows from `first_row` on.
  static Operand view(const void* data, int pitch, long first_row, int rows, int first_column = 0) {
    return {static_cast<const TYPE*>(data) + first_row * pitch + first_column, pitch, rows,
            pitch - first_column};
  }

  /// A layer's input. For the first, that is the examples from `example` on.
  Operand input(int depth, long example, int first_row, int rows, int first_column = 0) const {
    if (depth > 0) {
      const MlpLayer& below = a.layers[depth - 1];
      return view(below.output, below.pitch, first_row, rows, first_column);
    }
    gather(a.rows + example, rows);
    Operand features = view(a.features, a.layers[0].inputs, 0, rows, first_column);
    features.gathered = true;
    return features;
  }

  Tile linear(int depth, long example, const Patch& patch) const {
    const MlpLayer& layer = patch.layer;
    const Four bias = patch.of(layer.bias.value);
    Tile z = product<false>(
        input(depth, example, patch.tile * tile_rows, patch.rows),
        view(layer.forward_weight, layer.pitch, 0, layer.inputs, patch.first_column));
    for_rows([&](int i) { z.row[i] = z.row[i] + bias; });
    return z;
  }

  Four inverse_root(Four variance) const {
    return each([&](int i) { return rsqrtf(variance.at[i] + a.norm_epsilon); });
  }

  /// Writes the layer's output for `x`, which is normalised already if the layer has a norm.
  void activate(const Patch& patch, Tile x, float dropout, unsigned seed) const {
    const MlpLayer& layer = patch.layer;
    const Four scale = layer.scale.value ? patch.of(layer.scale.value) : Four(1);
    const Four shift = layer.scale.value ? patch.of(layer.shift.value) : Four(0);
    const float gain = 1 / (1 - dropout);
    for_rows([&](int i) {
      const Four y = x.row[i] * scale + shift;
      const unsigned position = patch.row(i) * layer.outputs + patch.column();
      // Written so that a NaN passes, and the host sees that training diverged.
      x.row[i] = each([&](int j) {
        return y.at[j] <= 0 || (dropout > 0 && is_dropped(position + j, seed, dropout))
                   ? 0
                   : y.at[j] * gain;
      });
    });
    patch.store_in(static_cast<TYPE*>(layer.output), x);
  }
};

struct Step : Pass {
  const unsigned* seeds;
  /// Adam's, from 1.
  float number;
  unsigned long long& arrivals;

  /// Waits for all blocks, and sees what they wrote.
  void meet() const {
    __syncthreads();
    arrivals += gridDim.x;
    if (threadIdx.x == 0) {
      asm volatile("red.release.gpu.add.u64 [%0], 1;" ::"l"(a.arrivals) : "memory");
      for (unsigned long long seen = 0; seen < arrivals;)
        asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(a.arrivals) : "memory");
    }
    __syncthreads();
  }

  template <typename Body>
  void for_patches(const MlpLayer& layer, Body body) const {
    for (int tile = blockIdx.x; tile < tiles(); tile += gridDim.x) {
      for (int column = 0; column < layer.pitch; column += tile_columns)
        body(Patch{layer, tile, rows_in(tile), column});
    }
  }

  /// Adds up `function(tile)` over the batch.
  template <typename Function>
  Four over_tiles(Function function) const {
    Four total = 0;
#pragma unroll 3
    for (int tile = lane() / 4; tile < tiles(); tile += 8) total = total + function(tile);
    return column_sums(total);
  }

  Four total(const Patch& patch, MlpSum kind) const {
    return over_tiles([&](int tile) { return load(patch.sum(kind, tile)); });
  }

  void forward(int depth) const {
    const MlpLayer& layer = a.layers[depth];
    for_patches(layer, [&](const Patch& patch) {
      const Tile z = linear(depth, first + patch.tile * tile_rows, patch);
      if (!patch.exists()) return;
      if (depth + 1 < a.depth && !layer.scale.value)
        return activate(patch, z, a.dropout, seeds[depth]);
      patch.store_in(layer.linear, z);
      if (!layer.scale.value) return;
      const Four mean =
          patch.add_up(of_linear, [&](int i) { return z.row[i]; }) * (1.0F / patch.rows);
      patch.add_up(of_squares, [&](int i) { return (z.row[i] - mean) * (z.row[i] - mean); });
    });
    if (!layer.scale.value) return;
    meet();
    for_patches(layer, [&](const Patch& patch) {
      if (patch.exists()) activate(patch, normalise(patch), a.dropout, seeds[depth]);
    });
  }

  Tile normalise(const Patch& patch) const {
    const MlpLayer& layer = patch.layer;
    Tile z = patch.load_from(layer.linear);
    const Four running_mean = patch.of(layer.running_mean);
    const Four running_variance = patch.of(layer.running_variance);
    Four mean = running_mean;
    Four variance = running_variance;
    if (size > 1) {  // a single row has no variance
      mean = total(patch, of_linear) * (1.0F / size);
      const Four squares = over_tiles([&](int tile) {
        const Four apart = load(patch.sum(of_linear, tile)) * (1.0F / rows_in(tile)) - mean;
        return load(patch.sum(of_squares, tile)) + apart * apart * rows_in(tile);
      });
      variance = squares * (1.0F / size);
      if (patch.tile == 0 && lane() < 4) {
        write(layer.running_mean, patch.column(), layer.outputs,
              running_mean + (mean - running_mean) * a.momentum);
        write(layer.running_variance, patch.column(), layer.outputs,
              running_variance + (squares * (1.0F / (size - 1)) - running_variance) * a.momentum);
      }
    }
    const Four inverse = inverse_root(variance);
    if (lane() < 4) store(patch.sum(inverse_deviation, patch.tile), inverse);
    for_rows([&](int i) { z.row[i] = (z.row[i] - mean) * inverse; });
    patch.store_in(layer.linear, z);
    return z;
  }

  /// Turns a tile's logits into their gradients. Four lanes take a row, and their results add up to
  /// its cross-entropy.
  float loss(int tile) const {
    const MlpLayer& layer = a.layers[a.depth - 1];
    const int row = tile * tile_rows + threadIdx.x / 4;
    float* logits = layer.linear + static_cast<long>(row) * layer.pitch;
    const int label = a.labels[first + min(row, size - 1)];
    const auto over_classes = [&](auto function) {
      float sum = 0;
      for (int at = lane() % 4; at < layer.outputs; at += 4) sum += function(at);
      return sum;
    };
    float top = lowest;
    for (int at = lane() % 4; at < layer.outputs; at += 4) top = fmaxf(top, logits[at]);
    top = row_max(top);
    const float log_total =
        logf(row_sum(over_classes([&](int at) { return expf(logits[at] - top); })));
    const auto log_probability = [&](int at) { return logits[at] - top - log_total; };
    const auto probability = [&](int at) { return expf(log_probability(at)); };
    const float log_second =
        a.double_softmax
            ? logf(row_sum(over_classes([&](int at) { return expf(probability(at)); })))
            : 0;
    const auto scored = [&](int at) {
      return a.double_softmax ? probability(at) - log_second : log_probability(at);
    };
    const auto target = [&](int at) {
      return a.smoothing / layer.outputs + (at == label ? 1 - a.smoothing : 0);
    };
    const auto error = [&](int at) { return expf(scored(at)) - target(at); };
    const float entropy = over_classes([&](int at) { return -target(at) * scored(at); });
    const float expected =
        a.double_softmax
            ? row_sum(over_classes([&](int at) { return probability(at) * error(at); }))
            : 0;
    for (int at = lane() % 4; at < layer.outputs; at += 4)
      logits[at] = (a.double_softmax ? probability(at) * (error(at) - expected) : error(at)) / size;
    return row < size ? entropy : 0;
  }

  void hand_down(const Patch& patch, const Tile& gradient) const {
    patch.store_in(static_cast<TYPE*>(patch.layer.gradient), gradient);
    patch.add_up(of_bias, [&](int i) { return gradient.row[i]; });
  }

  void backward(int depth) const {
    const MlpLayer& layer = a.layers[depth];
    const MlpLayer& above = a.layers[depth + 1];
    for_patches(layer, [&](const Patch& patch) {
      Tile d = product<false>(
          view(above.gradient, above.pitch, patch.tile * tile_rows, patch.rows),
          view(above.backward_weight, layer.pitch, 0, above.outputs, patch.first_column));
      if (!patch.exists()) return;
      const float gain = 1 / (1 - a.dropout);
      for_rows([&](int i) {
        const Four y = load(patch.in(static_cast<TYPE*>(layer.output), i));
        d.row[i] = each([&](int j) { return y.at[j] > 0 ? d.row[i].at[j] * gain : 0; });
      });
      if (!layer.scale.value) return hand_down(patch, d);
      const Tile x = patch.load_from(layer.linear);
      patch.store_in(layer.norm_gradient, d);
      patch.add_up(of_shift, [&](int i) { return d.row[i]; });
      patch.add_up(of_scale, [&](int i) { return d.row[i] * x.row[i]; });
    });
    if (!layer.scale.value) return;
    meet();
    for_patches(layer, [&](const Patch& patch) {
      if (!patch.exists()) return;
      Tile d = patch.load_from(layer.norm_gradient);
      const Tile x = patch.load_from(layer.linear);
      const Four gain =
          patch.of(layer.scale.value) * load(patch.sum(inverse_deviation, patch.tile));
      const float share = size > 1 ? 1.0F / size : 0;
      const Four mean = total(patch, of_shift) * share;
      const Four slope = total(patch, of_scale) * share;
      for_rows([&](int i) { d.row[i] = (d.row[i] - mean - x.row[i] * slope) * gain; });
      hand_down(patch, d);
    });
  }

  /// Four parameters with their moments, between being read and written.
  struct Moving {
    Four value, mean, variance;
  };

  static Moving read_moving(const MlpParameter& p, long offset, int column, int width) {
    return {read(p.value + offset, column, width), read(p.mean + offset, column, width),
            read(p.variance + offset, column, width)};
  }

  Four adam(const MlpParameter& p, long offset, int column, int width, Moving x,
            Four gradient) const {
    const float step = a.learning_rate / -expm1f(number * logf(a.beta1));
    const float correction = -1 / expm1f(number * logf(a.beta2));
    x.mean = x.mean + (gradient - x.mean) * (1 - a.beta1);
    x.variance = x.variance + (gradient * gradient - x.variance) * (1 - a.beta2);
    x.value = x.value - each([&](int i) {
                float root;
                asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(x.variance.at[i] * correction));
                return __fdividef(step * x.mean.at[i], root + a.adam_epsilon);
              });
    write(p.value + offset, column, width, x.value);
    write(p.mean + offset, column, width, x.mean);
    write(p.variance + offset, column, width, x.variance);
    return x.value;
  }

  /// Puts four weights where the multiplications read them.
  void publish(int depth, long input, int column, Four weights) const {
    const MlpLayer& layer = a.layers[depth];
    store(static_cast<TYPE*>(layer.forward_weight) + input * layer.pitch + column, weights);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (depth == 0 || column + j >= layer.outputs) continue;
      static_cast<TYPE*>(layer.backward_weight)[(column + j) * a.layers[depth - 1].pitch + input] =
          narrow<TYPE>(weights.at[j]);
    }
  }

  /// Here a patch's rows are the layer's inputs.
  void update_weights(int depth, const Patch& patch) const {
    const MlpLayer& layer = patch.layer;
    Tile gradient;
    for (int begin = 0; begin < size; begin += most_gathered) {
      const int rows = min(most_gathered, size - begin);
      const Tile part =
          product<true>(input(depth, first + begin, begin, rows, patch.tile * tile_rows),
                        view(layer.gradient, layer.pitch, begin, rows, patch.first_column));
      for_rows([&](int i) { gradient.row[i] = gradient.row[i] + part.row[i]; });
    }
    if (!patch.exists()) return;
    constexpr int together = 4;  // rows whose loads are in flight at once
    const auto offset = [&](int i) {
      return static_cast<long>(min(patch.row(i), layer.inputs - 1)) * layer.outputs;
    };
#pragma unroll
    for (int group = 0; group < 8; group += together) {
      Moving moving[together];
#pragma unroll
      for (int i = 0; i < together; ++i)
        moving[i] = read_moving(layer.weight, offset(group + i), patch.column(), layer.outputs);
#pragma unroll
      for (int i = 0; i < together; ++i) {
        if (patch.row(group + i) >= layer.inputs) continue;
        publish(depth, patch.row(group + i), patch.column(),
                adam(layer.weight, offset(group + i), patch.column(), layer.outputs, moving[i],
                     gradient.row[group + i] + moving[i].value * (a.alpha / size)));
      }
    }
  }

  void update_vector(const Patch& patch, const MlpParameter& vector, MlpSum kind) const {
    if (!vector.value || !patch.exists()) return;
    const int width = patch.layer.outputs;
    const Four gradient = total(patch, kind);
    if (lane() < 4)
      adam(vector, 0, patch.column(), width, read_moving(vector, 0, patch.column(), width),
           gradient);
  }

  void update() const {
    int job = blockIdx.x;
    for (int depth = 0; depth < a.depth; ++depth) {
      const MlpLayer& layer = a.layers[depth];
      const int tiles = (layer.inputs + tile_rows - 1) / tile_rows;
      for (int column = 0; column < layer.pitch; column += tile_columns, job -= tiles + 1) {
        for (; job <= tiles; job += gridDim.x) {
          const Patch patch{layer, job, tile_rows, column};
          if (job < tiles) {
            update_weights(depth, patch);
            continue;
          }
          update_vector(patch, layer.bias, of_bias);
          update_vector(patch, layer.scale, of_scale);
          update_vector(patch, layer.shift, of_shift);
        }
      }
    }
  }

  void publish_all() const {
    for (int depth = 0; depth < a.depth; ++depth) {
      const MlpLayer& layer = a.layers[depth];
      const int across = layer.pitch / 4;
      for (long at = blockIdx.x * mlp_threads + threadIdx.x;
           at < static_cast<long>(layer.inputs) * across; at += gridDim.x * mlp_threads) {
        const int column = at % across * 4;
        publish(depth, at / across, column,
                read(layer.weight.value + at / across * layer.outputs, column, layer.outputs));
      }
    }
  }
};

/// All its blocks must run at once.
extern "C" __global__ __launch_bounds__(mlp_threads, 2) void train_epoch(
    const __grid_constant__ MlpArguments a) {
  unsigned long long arrivals = 0;
  double losses = 0;
  Step step{{a, 0, 0}, a.seeds, *a.steps_done, arrivals};
  step.publish_all();
  for (; step.first < a.count; step.first += a.batch_size, step.seeds += a.depth - 1) {
    step.size = min(static_cast<long>(a.batch_size), a.count - step.first);
    step.number += 1;
    step.meet();
    for (int depth = 0; depth < a.depth; ++depth) step.forward(depth);
    __syncthreads();
    for (int tile = blockIdx.x; tile < step.tiles(); tile += gridDim.x) losses += step.loss(tile);
    __syncthreads();
    step.for_patches(a.layers[a.depth - 1], [&](const Patch& patch) {
      if (patch.exists()) step.hand_down(patch, patch.load_from(patch.layer.linear));
    });
    for (int depth = a.depth - 2; depth >= 0; --depth) step.backward(depth);
    step.meet();
    step.update();
  }
  a.losses[blockIdx.x * mlp_threads + threadIdx.x] = losses;
}

/// With the weights that the last epoch published. Each block has one tile of the workspace.
extern "C" __global__ __launch_bounds__(mlp_threads,
                                        2) void evaluate(const __grid_constant__ MlpArguments a) {
  const Pass pass{a};
  for (long first = blockIdx.x * tile_rows; first < a.count; first += gridDim.x * tile_rows) {
    const int rows = min(static_cast<long>(tile_rows), a.count - first);
    for (int depth = 0; depth < a.depth; ++depth) {
      const MlpLayer& layer = a.layers[depth];
      for (int column = 0; column < layer.pitch; column += tile_columns) {
        const Patch patch{layer, static_cast<int>(blockIdx.x), rows, column};
        Tile z = pass.linear(depth, first, patch);
        if (!patch.exists()) continue;
        if (depth + 1 == a.depth) {
          patch.store_in(a.logits + (first - blockIdx.x * tile_rows) * layer.pitch, z);
          continue;
        }
        if (layer.scale.value) {
          const Four mean = patch.of(layer.running_mean);
          const Four inverse = pass.inverse_root(patch.of(layer.running_variance));
          for_rows([&](int i) { z.row[i] = (z.row[i] - mean) * inverse; });
        }
        pass.activate(patch, z, 0, 0);
      }
    }
  }
}
