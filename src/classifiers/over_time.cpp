// Heads that hear a whole track: pooling over time, and attention between a fusion's parts.

#include <ATen/ATen.h>

#include "classifiers/heads.h"
#include "classifiers/network.h"

namespace mgc {
namespace {

struct TimeLayout {
  int64_t width = 0;
  bool attentive = false;
  /// If not 0, each part first attends to the others with this many heads.
  int64_t cross_heads = 0;
  double dropout = 0;
};

// [time, width] and weights over time, [time, 1], to the mean and then the deviation of each
// column.
at::Tensor statistics_of(const at::Tensor& x, const at::Tensor& weights) {
  const at::Tensor mean = (x * weights).sum(0);
  return at::cat({mean, (((x - mean).square() * weights).sum(0) + 1e-5).sqrt()});
}

/// After Okabe, Koshinaka and Shinoda (2018), Attentive statistics pooling for deep speaker
/// embedding.
class OverTime : public Network {
 public:
  OverTime(const TimeLayout& layout, const HeadShape& shape, nn::Device device, Random& random)
      : layout_(layout) {
    const auto dense = [&](const std::string& name, int64_t inputs, int64_t outputs) {
      return add_dense(name, inputs, outputs, device, random);
    };
    const int64_t width = layout.width;
    const bool crosses = layout.cross_heads > 0;
    const std::vector<FeatureForm::Part> whole{{"", shape.segment.width}};
    for (const auto& [name, inputs] : crosses ? shape.form.parts : whole) {
      const std::string number = std::to_string(streams_.size());
      Stream& stream = streams_.emplace_back(Stream{dense("project." + number, inputs, width)});
      if (!crosses) continue;
      stream.qkv = dense("qkv." + number, width, 3 * width);
      stream.out = dense("out." + number, width, width);
    }
    const int64_t joint = width * std::ssize(streams_);
    if (layout.attentive) {
      attention_ = dense("attention", joint, 64);
      score_ = dense("score", 64, 1);
    }
    classify_ = dense("classify", 2 * joint, shape.classes);
  }

  at::Tensor forward(const Batch& batch, Random* training) const override {
    const auto [rows, lengths] = batch.whole_tracks();
    const at::Tensor projected =
        batch.with_rows(rows).map([&](const Batch& some) { return project(some.all(), training); });
    std::vector<at::Tensor> pooled;
    for (const at::Tensor& track : projected.split_with_sizes(lengths)) {
      const at::Tensor x = layout_.cross_heads > 0 ? cross(track) : track;
      const at::Tensor scores =
          layout_.attentive ? score_(attention_(x).tanh()) : x.new_zeros({x.size(0), 1});
      pooled.push_back(statistics_of(x, scores.softmax(0)));
    }
    return classify_(at::stack(pooled));
  }

 private:
  struct Stream {
    Dense project;
    Dense qkv;
    Dense out;
  };

  // [rows, features] to [rows, streams × width]
  at::Tensor project(const at::Tensor& x, Random* training) const {
    std::vector<at::Tensor> projected;
    int64_t column = 0;
    for (const Stream& stream : streams_) {
      const int64_t inputs = stream.project.weight.size(0);
      projected.push_back(
          stream.project(x.narrow(1, column, inputs), relu_and_dropout(layout_.dropout, training)));
      column += inputs;
    }
    return at::cat(projected, 1);
  }

  // Each stream's rows ask those of all other streams, and add what they get.
  [[nodiscard]] at::Tensor cross(const at::Tensor& track) const {
    std::vector<at::Tensor> streams = track.split(layout_.width, 1);
    std::vector<at::Tensor> triples;  // each [3, 1, heads, time, width / heads]
    for (size_t index = 0; index < streams.size(); ++index)
      triples.push_back(streams_[index]
                            .qkv(streams[index])
                            .view({1, track.size(0), 3, layout_.cross_heads, -1})
                            .permute({2, 0, 3, 1, 4}));
    for (size_t index = 0; index < streams.size(); ++index) {
      std::vector<at::Tensor> rest = triples;
      rest.erase(rest.begin() + static_cast<ptrdiff_t>(index));
      const at::Tensor others = at::cat(rest, 3);
      const at::Tensor heard =
          at::scaled_dot_product_attention(triples[index][0], others[1], others[2]);
      streams[index] = streams[index] + streams_[index].out(heard[0].transpose(0, 1).flatten(1));
    }
    return at::cat(streams, 1);
  }

  TimeLayout layout_;
  std::vector<Stream> streams_;
  Dense attention_, score_, classify_;
};

Head over_time_head(TimeLayout layout, HeadOptions& options) {
  AdamSettings adam = options.settings().over({.epochs = 100, .patience = 10, .batch_size = 16});
  adam.test_in_training_mode = false;
  layout.width = options.whole("width", 128, 1, 16'384);
  layout.dropout = adam.dropout;
  if (layout.cross_heads > 0 && layout.width % layout.cross_heads != 0)
    throw InputError("in the head {}, heads must divide width.", options.settings().name);
  Head head = network_head(
      [layout](const HeadShape& shape, nn::Device device, Random& random) {
        return std::make_unique<OverTime>(layout, shape, device, random);
      },
      {.adam = adam, .alpha = [alpha = options.number("alpha", 0, 0, 1e6)](int) { return alpha; }});
  head.input.whole_tracks = true;
  head.input.prefers_raw_frames = false;
  if (layout.cross_heads > 0) head.input.parts = HeadInput::Parts::several;
  return head;
}

}  // namespace

Head stats_pool_head(HeadOptions& options) {
  return over_time_head({}, options);
}

Head attentive_pool_head(HeadOptions& options) {
  return over_time_head({.attentive = true}, options);
}

Head cross_attention_head(HeadOptions& options) {
  return over_time_head({.attentive = true, .cross_heads = options.whole("heads", 4, 1, 256)},
                        options);
}

}  // namespace mgc
