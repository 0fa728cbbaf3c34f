// The layers with code of their own, against LibTorch's operations and its autograd.

#include "mgc/nn/flow.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include "mgc/nn/device.h"
#include "mgc/nn/whole_machine.h"
#include "support.h"

namespace mgc::nn {
namespace {

using Named = std::map<std::string, at::Tensor>;

class FlowTest : public testing::Test {
 protected:
  void SetUp() override {
    select_device("cpu");
    at::manual_seed(0);
  }

  // The 1 is for gradients that a norm cancels, of which only rounding is left.
  static double gap(const at::Tensor& found, const at::Tensor& expected) {
    EXPECT_EQ(found.sizes(), expected.sizes());
    return ((found - expected).norm() / (expected.norm() + 1)).item<double>();
  }

  // With random weights, compares the output, the input's gradient, and that of each weight.
  // `reference` gets copies of all that the network holds, and may update them.
  static void compare(const at::Tensor& input, bool training,
                      const std::function<Flow(const Flow&)>& network,
                      const std::function<at::Tensor(const at::Tensor&, const Named&)>& reference,
                      Precision precision = Precision::exact) {
    const WholeMachine machine;
    Parameters parameters;
    FlowWeights weights{parameters};
    Random random(0, "test");
    FlowPass first{weights, &random};
    network(Flow::begin(first, input));
    Named copies;
    std::vector<at::Tensor> own{input.clone().requires_grad_()};
    std::vector<at::Tensor> theirs{input.clone().requires_grad_()};
    for (const auto& [name, view] : parameters.state_dict()) {
      copies[name] = view.uniform_(name.ends_with("var") ? 0.5 : -1.1, 1.1).clone();
      for (const at::Tensor& parameter : parameters.trained()) {
        if (parameter.data_ptr() != view.data_ptr()) continue;
        own.push_back(parameter);
        theirs.push_back(copies[name].requires_grad_());
      }
    }
    FlowPass pass{
        .weights = weights, .training = training ? &random : nullptr, .precision = precision};
    const at::Tensor found = network(Flow::begin(pass, own[0])).values();
    const at::Tensor expected = reference(theirs[0], copies);
    const bool is_rounded = precision == Precision::fast && kernel_set({}).starts_with("avx");
    EXPECT_LT(gap(found, expected), is_rounded ? 5e-3 : 1e-5);
    EXPECT_GT(gap(found, expected), is_rounded ? 1e-5 : -1);
    const at::Tensor outer = at::randn_like(expected);
    const auto gradients = torch::autograd::grad({found}, own, {outer});
    const auto wanted = torch::autograd::grad({expected}, theirs, {outer});
    for (size_t index = 0; index < wanted.size(); ++index) {
      // Filters are held with their channels last.
      const at::Tensor as_held =
          wanted[index].dim() == 4 ? wanted[index].permute({0, 2, 3, 1}) : wanted[index];
      EXPECT_LT(gap(gradients[index], as_held), is_rounded ? 5e-3 : 1e-3) << index;
    }
    for (const auto& [name, view] : parameters.state_dict())
      EXPECT_LT(gap(view, copies[name]), 1e-5) << name;
  }
};

TEST_F(FlowTest, BatchNormWithItsNeighboursMatchesTheSeparateSteps) {
  const std::map<Rectifier, double> slopes{
      {Rectifier::none, 1}, {Rectifier::relu, 0}, {Rectifier::leaky, 0.2}};
  for (const AroundNorm& around :
       std::vector<AroundNorm>{{},
                               {.before = Rectifier::relu, .pool = 3},
                               {.after = Rectifier::relu, .pool = {4, 1}},
                               {.after = Rectifier::leaky, .pool = {1, 2}}}) {
    // The kernel takes the first width and not the second. Rounding makes for ties in the pools.
    for (const auto& [width, training] : {std::pair{32, true}, {32, false}, {5, true}}) {
      compare(
          at::randn({3, 14, 11}).mul(2).round(), training,
          [&, filters = width](const Flow& x) { return x.conv(filters, 1).batch_norm(around); },
          [&, own_statistics = training](const at::Tensor& x, const Named& named) {
            const at::Tensor made =
                at::conv2d(x.unsqueeze(1), named.at("0.weight"), named.at("0.bias"));
            const at::Tensor normalised =
                at::batch_norm(at::leaky_relu(made, slopes.at(around.before)), named.at("1.weight"),
                               named.at("1.bias"), named.at("1.running_mean"),
                               named.at("1.running_var"), own_statistics, 0.1, 1e-5, false);
            return at::max_pool2d(at::leaky_relu(normalised, slopes.at(around.after)),
                                  {around.pool.time, around.pool.frequency})
                .permute({0, 2, 3, 1});
          });
    }
  }
}

// The first layer makes the channels that the second reads.
at::Tensor two_convolutions(const at::Tensor& x, const Named& named, int64_t stride,
                            int64_t padding) {
  const at::Tensor wide = at::conv2d(x.unsqueeze(1), named.at("0.weight"), named.at("0.bias"));
  return at::conv2d(wide, named.at("1.weight"), named.at("1.bias"), stride, padding)
      .permute({0, 2, 3, 1});
}

TEST_F(FlowTest, ConvolutionsOfAnyShapeMatchLibTorchs) {
  for_seeds(40, [](Random& random) {
    const int64_t kernel = std::array{1, 3, 3, 3, 5}[random.below(5)];
    const int64_t stride = up_to(random, 4) == 1 ? 2 : 1;
    const bool same = up_to(random, 2) == 1;
    const int64_t inputs = up_to(random, 40);
    const int64_t outputs = up_to(random, 40);
    // Odd sides, which "same" pads alike at any stride.
    compare(
        at::randn({up_to(random, 4), 3 + 2 * up_to(random, 30), 3 + 2 * up_to(random, 15)}), true,
        [&](const Flow& x) { return x.conv(inputs, 1).conv(outputs, kernel, {stride, same}); },
        [&](const at::Tensor& x, const Named& named) {
          return two_convolutions(x, named, stride, same ? kernel / 2 : 0);
        });
  });
}

TEST_F(FlowTest, WideConvolutionsAreRoundedUnderFast) {
  for (const int64_t kernel : {3, 5}) {
    compare(
        at::randn({3, 50, 37}), true,
        [&](const Flow& x) { return x.conv(128, 1).conv(136, kernel, {.same = true}); },
        [&](const at::Tensor& x, const Named& named) {
          return two_convolutions(x, named, 1, kernel / 2);
        },
        Precision::fast);
  }
}

TEST_F(FlowTest, InEvaluationAConvolutionDoesNotDependOnTheBatch) {
  const at::NoGradGuard no_gradients;
  Parameters parameters;
  FlowWeights weights{parameters};
  Random random(0, "test");
  const auto run = [&](const at::Tensor& clips) {
    FlowPass pass{.weights = weights, .creating = &random, .precision = Precision::fast};
    return Flow::begin(pass, clips).conv(128, 1).conv(128, 3).conv(128, 3).values();
  };
  const at::Tensor clips = at::randn({9, 17, 17});  // Winograd's form serves only the second layer
  const at::Tensor together = run(clips);
  EXPECT_LT(gap(run(clips.slice(0, 4, 5))[0], together[4]), 1e-6);
}

TEST_F(FlowTest, MaxPoolMatchesLibTorchs) {
  compare(
      at::randn({3, 14, 11}).mul(2).round(), true,
      [](const Flow& x) { return x.conv(32, 1).max_pool({3, 2}); },
      [](const at::Tensor& x, const Named& named) {
        return at::max_pool2d(at::conv2d(x.unsqueeze(1), named.at("0.weight"), named.at("0.bias")),
                              {3, 2})
            .permute({0, 2, 3, 1});
      });
}

TEST_F(FlowTest, IndRnnMatchesItsDefinition) {
  compare(
      at::randn({3, 20, 6}), true, [](const Flow& x) { return x.by_time().indrnn(40, false); },
      [](const at::Tensor& x, const Named& named) {
        const double most = std::pow(2, 1.0 / 20);
        std::vector states{at::zeros({3, 40})};
        for (const at::Tensor& drive :
             at::linear(x, named.at("0.weight"), named.at("0.bias")).unbind(1))
          states.push_back(
              (drive + named.at("0.recurrent").clamp(-most, most) * states.back()).relu());
        return at::stack(states, 1).slice(1, 1);
      });
}

TEST_F(FlowTest, DropoutDropsTheSameValuesBothWays) {
  Parameters parameters;
  FlowWeights weights{parameters};
  Random random(0, "test");
  FlowPass pass{weights, nullptr, &random};
  const at::Tensor ones = at::ones({7, 101, 53}).requires_grad_();
  const at::Tensor dropped = Flow::begin(pass, ones).dropout(0.25).values().squeeze(3);
  EXPECT_NEAR(dropped.eq(0).mean(at::kDouble).item<double>(), 0.25, 0.01);
  EXPECT_NEAR(dropped.mean().item<double>(), 1, 0.015);
  EXPECT_TRUE(torch::autograd::grad({dropped.sum()}, {ones})[0].equal(dropped));
}

TEST_F(FlowTest, GammatoneFiltersAreAConvolutionAndRiseInFrequency) {
  constexpr int taps = 512;
  const auto filter = [](const at::Tensor& waves) {
    Parameters parameters;
    FlowWeights weights{parameters};
    FlowPass pass{.weights = weights, .sample_rate = 16'000};
    return Flow::begin(pass, waves.unsqueeze(2)).gammatone(32, taps, false).values().squeeze(1);
  };
  const at::Tensor click = at::zeros({1, 2 * taps - 1});
  click[0][taps - 1] = 1;
  const at::Tensor responses = filter(click)[0].t();
  const at::Tensor waves = at::randn({2, 9000});
  EXPECT_LT(gap(filter(waves),
                at::conv1d(waves.unsqueeze(1), responses.flip(1).unsqueeze(1)).transpose(1, 2)),
            1e-5);
  const at::Tensor hertz = at::fft_rfft(responses, 16'000).abs().argmax(1);
  EXPECT_NEAR(hertz[0].item<double>(), 100, 3);
  EXPECT_GT(hertz.diff().min().item<int64_t>(), 0);
  EXPECT_GT(hertz[31].item<int64_t>(), 7000);
}

}  // namespace
}  // namespace mgc::nn
