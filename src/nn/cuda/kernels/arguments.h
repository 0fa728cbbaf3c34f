#pragma once

// What the host hands to each kernel. NVRTC compiles this too, and has no standard headers.
// NOLINTBEGIN(modernize-avoid-c-arrays,google-runtime-int)

namespace mgc::nn::cuda {

inline constexpr int rows_threads = 128;

struct RowsArguments {
  const void* x;
  void* y;
  /// [taps, width]
  const float* filters;
  const float* bias;
  const float* scale;
  const float* shift;
  const float* residual;
  long rows;
  /// From one row of `x` to the next.
  long stride;
  float epsilon;
};

inline constexpr int attention_threads = 128;
inline constexpr int attention_queries = 128;
inline constexpr int attention_head_size = 64;
inline constexpr int attention_most_sequences = 32;

struct AttentionArguments {
  const void* qkv;
  void* y;
  /// See RelativeBias.
  const float* by_distance;
  const float* gate;
  int longest;
  /// Of each sequence, and of one past the last.
  long first_rows[attention_most_sequences + 1];
};

inline constexpr int mlp_threads = 256;
inline constexpr int mlp_most_layers = 8;
inline constexpr int tile_rows = 64;
/// The columns of one warp. Each workspace's rows are padded to a multiple of it.
inline constexpr int tile_strip = 16;
/// The shared memory of one stage of the pipeline, and that for the numbers of gathered rows.
inline constexpr int tile_stage_bytes = 26624;
inline constexpr int tile_index_bytes = 8192;

/// With Adam's two moments.
struct MlpParameter {
  float* value;
  float* mean;
  float* variance;
};

/// What each tile of rows adds up for a column, so that all tiles can be combined in a fixed order.
enum MlpSum { of_linear, of_squares, inverse_deviation, of_shift, of_scale, of_bias, mlp_sums };

struct MlpLayer {
  int inputs;
  int outputs;
  /// `outputs`, padded.
  int pitch;
  MlpParameter weight, bias;
  /// Null without batch norm.
  MlpParameter scale, shift;
  float* running_mean;
  float* running_variance;

  // The workspace, which starts as zeros. What is `void` has the features' type.
  /// The weights as [inputs, pitch], and as [outputs, the pitch before].
  void* forward_weight;
  void* backward_weight;
  /// [rows, pitch]: x × weight + bias, later normalised, and the gradient of the norm's output.
  float* linear;
  float* norm_gradient;
  /// [rows, pitch]: the next layer's input, and the gradient of `linear`.
  void* output;
  void* gradient;
  /// [tiles, mlp_sums, pitch]
  float* sums;
};

struct MlpArguments {
  MlpLayer layers[mlp_most_layers];
  int depth;
  const void* features;
  /// The examples' rows in `features`, and their classes.
  const int* rows;
  const int* labels;
  long count;

  // For training.
  int batch_size;
  /// [steps, depth - 1]
  const unsigned* seeds;
  const float* steps_done;
  float learning_rate, beta1, beta2, adam_epsilon;
  float momentum, norm_epsilon;
  float dropout, smoothing, alpha;
  bool double_softmax;
  /// It starts as 0.
  unsigned long long* arrivals;
  /// One sum for each thread.
  double* losses;

  /// For evaluation: [count rounded up to whole tiles, the last pitch].
  float* logits;
};

}  // namespace mgc::nn::cuda

// NOLINTEND(modernize-avoid-c-arrays,google-runtime-int)
