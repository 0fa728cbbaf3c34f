// The layers on a GPU against mgc's CPU kernels, at sizes that fill no tile. test_stand_in.py runs
// these where there is no GPU.

#include <ATen/ATen.h>

#include <future>
#include <numeric>
#include <set>

#include "mgc/classifiers/classifier.h"
#include "mgc/nn/dense.h"
#include "mgc/nn/layers.h"
#include "mgc/nn/tensors.h"
#include "support.h"

namespace mgc::nn {
namespace {

Device gpu;

// CUDA can be loaded only before any other test has used LibTorch.
class FindGpu : public testing::Environment {
  void SetUp() override { gpu = select_device("auto"); }
};

const testing::Environment* const find_gpu = testing::AddGlobalTestEnvironment(new FindGpu);

class Cuda : public testing::Test {
  void SetUp() override {
    if (gpu.is_cpu()) GTEST_SKIP() << "there is no GPU";
    at::manual_seed(0);
  }
};

at::Tensor up(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.to(torch_device(gpu)) : tensor;
}

// At the worst row, so that a fault at an edge is not averaged away.
double error_of(const at::Tensor& measured, const at::Tensor& expected) {
  return ((measured.cpu() - expected).norm(2, 1) / expected.norm(2, 1)).max().item<double>();
}

constexpr std::array arithmetics{std::pair{Arithmetic::float32, 1e-5},
                                 std::pair{Arithmetic::int16, 3e-3},
                                 std::pair{Arithmetic::int8, 2e-2}};

TEST_F(Cuda, NormsAndConvolutions) {
  for (const auto& [arithmetic, limit] : arithmetics) {
    for (const auto& [inputs, taps, stride, outputs] :
         {std::array<int64_t, 4>{1, 10, 5, 512}, {1, 7, 3, 44}, {64, 3, 2, 200}, {24, 2, 2, 30}}) {
      const at::Tensor weight = at::randn({outputs, inputs, taps}) / std::sqrt(inputs * taps);
      const at::Tensor bias = at::randn({outputs});
      const at::Tensor x = at::randn({20'003, inputs});
      const LayerNorm norm{at::randn({outputs}), at::randn({outputs}), 1e-2};
      const LayerNorm there{up(norm.scale), up(norm.shift), 1e-2, arithmetic};
      EXPECT_LT(error_of(Conv1d(up(weight), up(bias), stride, arithmetic)(up(x), Activation::gelu,
                                                                          &there, arithmetic),
                         Conv1d(weight, bias, stride)(x, Activation::gelu, &norm)),
                limit);
    }
  }
}

TEST_F(Cuda, LinearWithGeluAndResidual) {
  const at::Tensor x = at::randn({301, 72});
  const at::Tensor weight = at::randn({136, 72}) / 8;
  const at::Tensor bias = at::randn({136});
  for (const at::Tensor& residual : {at::Tensor(), at::randn({301, 136})}) {
    for (const auto& [arithmetic, limit] : arithmetics) {
      const Activation gelu =
          arithmetic == Arithmetic::float32 ? Activation::gelu : Activation::rough_gelu;
      EXPECT_LT(error_of(Linear(up(weight), up(bias), arithmetic)(up(x), gelu, up(residual)),
                         Linear(weight, bias)(x, Activation::gelu, residual)),
                limit);
    }
  }
}

TEST_F(Cuda, RoundsToHalfAsTheCpuDoes) {
  const at::Tensor x = at::randn({33, 260}) * at::logspace(-9, 6, 260);
  EXPECT_TRUE(round_to_half(up(x)).cpu().equal(round_to_half(x)));
}

TEST_F(Cuda, AttentionWithAndWithoutBias) {
  constexpr int64_t heads = 3;
  for (const std::vector<int64_t>& lengths :
       {std::vector<int64_t>{1}, {64, 64}, {63, 700, 129, 129, 1}}) {
    const int64_t rows = std::reduce(lengths.begin(), lengths.end());
    for (const auto& [arithmetic, limit] : std::span(arithmetics).first(2)) {
      const at::Tensor qkv = at::randn({rows, 3 * heads * 64});
      const RelativeBias gated{at::randn({heads, 2 * std::ranges::max(lengths) - 1}),
                               2 * at::rand({rows, heads})};
      for (const RelativeBias& bias : {RelativeBias(), gated}) {
        EXPECT_LT(error_of(attention(up(qkv), heads, {up(bias.by_distance), up(bias.gate)},
                                     arithmetic, lengths),
                           attention(qkv, heads, bias, Arithmetic::float32, lengths)),
                  2 * limit)  // the scores and the weights are rounded too
            << rows << " frames, bias " << bias.gate.defined();
      }
    }
  }
}

struct Training {
  const char* head;
  Task kind = Task::single_label;
  /// It also varies the data, the number of steps and the epoch at which the head stops.
  int seed = 0;
  double dropout = 0.4;

  [[nodiscard]] std::pair<at::Tensor, TrainingLog> run(Device device) const {
    constexpr int classes = 10;
    constexpr int64_t tracks = 22;
    constexpr int64_t width = 200;
    const int64_t rows = 91 + 20 * (seed % 3);
    std::vector<float> values(tracks * rows * width);
    Random(seed, "test").fill_normal(values);
    for (int64_t at = 0; at < std::ssize(values); ++at)
      values[at] +=
          at % classes == at / (rows * width) % classes ? 0.1F * static_cast<float>(seed % 4) : 0;
    SegmentMatrix features = matrix_of_rows(std::move(values), tracks * rows);
    features.offsets.resize(tracks + 1);
    for (int64_t& offset : features.offsets) offset *= rows;
    features.form.parts = {{"a", width / 2}, {"b", width / 2}};
    TrainingTask task{.classes = classes, .kind = kind, .seed = static_cast<uint64_t>(seed)};
    for (int track = 0; track < tracks; ++track)
      (track < 11 ? task.train : task.validation)
          .push_back({static_cast<size_t>(track), {track % classes}});
    HeadSettings settings{.name = head};
    settings.epochs = 5;
    settings.patience = 1;
    settings.batch_size = 300;
    settings.dropout = dropout;
    const std::unique_ptr<Classifier> classifier = find_head(settings).make(device);
    const TrainingLog log = classifier->fit(features, task);
    return {view_of(classifier->predict(features, {20, 21}, false), classes).clone(), log};
  }
};

TEST_F(Cuda, AHeadInAStackHasTheBitsThatItHasAlone) {
  std::vector<Training> heads;
  for (int seed = 0; seed < heads_in_stack + 6; ++seed)
    heads.push_back({seed % 10 == 9 ? "mlp" : "paper-mlp", Task::single_label, seed});
  std::vector<std::future<std::pair<at::Tensor, TrainingLog>>> together;
  together.reserve(heads.size());
  for (const Training& head : heads)
    together.push_back(std::async(std::launch::async, [&] { return head.run(gpu); }));
  for (const auto& one : together) one.wait();
  std::set<size_t> epochs;
  for (const size_t index : {0, 3, 9, 14, 23, 28}) {
    const auto [probabilities, log] = together[index].get();
    EXPECT_TRUE(probabilities.equal(heads[index].run(gpu).first)) << index;
    epochs.insert(log.epochs.size());
  }
  EXPECT_GT(epochs.size(), 1);
}

TEST_F(Cuda, AStacksDropoutIsIndependentBetweenHeadsAndUnits) {
  const DropoutMasks masks(0.4, int64_t{1500} * 128, torch_device(gpu));
  const at::Tensor drawn = masks(std::array{7U, 123'456'789U, 7U}, 1500, 128).cpu();
  EXPECT_NEAR(drawn.mean().item<double>(), 1, 0.01);
  const at::Tensor kept = (drawn > 0).to(at::kFloat);
  EXPECT_TRUE(kept[0].equal(kept[2]));
  for (const at::Tensor& other : {kept[1], kept[0].roll(1, 0), kept[0].roll(1, 1)})
    EXPECT_NEAR((kept[0] * other).mean().item<double>(), 0.36, 0.005);
}

TEST_F(Cuda, AStackLearnsWhatTheCpuDoes) {
  for (const Training& head : {Training{"paper-mlp", Task::single_label, 3, 0},
                               {"mlp:alpha=5", Task::single_label, 3, 0},
                               {"mlp", Task::tagging, 3, 0},
                               {"layer-sum", Task::single_label, 3, 0},
                               {"paper-mlp", Task::single_label, 3, 0.4}}) {
    const auto [there, log] = head.run(gpu);
    const auto [here, expected] = head.run({});
    // Dropout's masks depend on the device.
    if (head.dropout == 0) {
      EXPECT_LT(error_of(there, here), 0.01) << head.head;
    }
    EXPECT_NEAR(log.epochs.back().train_loss, expected.epochs.back().train_loss,
                head.dropout == 0 ? 1e-3 : 0.06)
        << head.head;
  }
}

}  // namespace
}  // namespace mgc::nn
