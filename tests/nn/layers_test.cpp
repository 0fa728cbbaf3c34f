// The kernels against LibTorch's operations in float64, at sizes that fill no tile or vector.
// tests/nn/test_kernels.py runs these again for each instruction set.

#include "mgc/nn/layers.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include "mgc/nn/dense.h"
#include "mgc/nn/device.h"
#include "mgc/nn/softmax.h"
#include "mgc/nn/tensors.h"
#include "support.h"

namespace mgc::nn {
namespace {

class Kernels : public testing::Test {
 protected:
  Kernels() {
    select_device("cpu");
    at::manual_seed(0);
  }
};

at::Tensor wide(const at::Tensor& tensor) {
  return tensor.to(at::kDouble);
}

void expect_close(const at::Tensor& measured, const at::Tensor& expected) {
  ASSERT_EQ(measured.sizes(), expected.sizes());
  const auto scale = std::max(1.0, expected.abs().max().item<double>());
  EXPECT_LT((measured - expected).abs().max().item<double>() / scale, 5e-6);
}

TEST_F(Kernels, Linear) {
  for_seeds(40, [](Random& random) {
    const at::Tensor x = at::randn({up_to(random, 220), up_to(random, 1200)});
    const at::Tensor weight = at::randn({up_to(random, 150), x.size(1)}) / std::sqrt(x.size(1));
    const at::Tensor bias = at::randn({weight.size(0)});
    const at::Tensor residual = at::randn({x.size(0), weight.size(0)});
    expect_close(Linear(weight, bias)(x, Activation::gelu, residual),
                 at::gelu(at::linear(wide(x), wide(weight), wide(bias))) + residual);
  });
}

TEST_F(Kernels, GeluIsRightFromEndToEndAndKeepsNan) {
  const at::Tensor x =
      at::cat({at::linspace(-12, 12, 100'001), at::tensor({-1e30F, 1e30F, -1e4F, 0.0F})})
          .unsqueeze(1);
  const Linear identity(at::ones({1, 1}), {});
  EXPECT_TRUE(at::allclose(wide(identity(x, Activation::gelu)), at::gelu(wide(x)), 3e-7, 2e-6));
  EXPECT_TRUE(at::allclose(wide(identity(x, Activation::rough_gelu)), at::gelu(wide(x)), 0, 2e-4));
  for (const Activation activation : {Activation::gelu, Activation::rough_gelu})
    EXPECT_TRUE(identity(at::full({1, 1}, NAN), activation).isnan().item<bool>());
}

TEST_F(Kernels, LayerNorm) {
  for_seeds(20, [](Random& random) {
    const at::Tensor x = at::randn({up_to(random, 300), 4 + up_to(random, 100)}) + 3;
    const LayerNorm norm{at::randn({x.size(1)}), at::randn({x.size(1)}), 1e-2};
    expect_close(norm(x),
                 at::layer_norm(wide(x), {x.size(1)}, wide(norm.scale), wide(norm.shift), 1e-2));
  });
}

TEST_F(Kernels, Convolution) {
  for_seeds(60, [](Random& random) {
    const bool winograd = random.below(3) > 0;
    const int64_t stride = winograd ? 2 : up_to(random, 5);
    const at::Tensor weight =
        at::randn({up_to(random, 70), up_to(random, 40), winograd ? 3 : up_to(random, 10)});
    const at::Tensor bias = at::randn({weight.size(0)});
    const at::Tensor x = at::randn(
        {weight.size(2) - 1 + up_to(random, random.below(2) == 0 ? 12 : 1300), weight.size(1)});
    expect_close(Conv1d(weight, bias, stride)(x, Activation::none),
                 at::conv1d(wide(x).t(), wide(weight), wide(bias), stride).t());
  });
}

TEST_F(Kernels, ImageConvolution) {
  for_seeds(20, [](Random& random) {
    const at::Tensor weight = at::randn({up_to(random, 70), up_to(random, 40), 3, 3});
    const at::Tensor bias = at::randn({weight.size(0)});
    const at::Tensor x = at::randn({up_to(random, 60), up_to(random, 30), weight.size(1)});
    const int64_t stride = up_to(random, 2);
    const at::Tensor plain =
        at::conv2d(wide(x).permute({2, 0, 1}), wide(weight), wide(bias), stride, 1)
            .permute({1, 2, 0});
    const at::Tensor residual = at::randn(plain.sizes());
    expect_close(Conv2d(weight, bias, stride, Arithmetic::float32)(x, residual, /*relu=*/true),
                 (plain + residual).relu());
  });
}

TEST_F(Kernels, PositionalConvolution) {
  for_seeds(20, [](Random& random) {
    const int64_t groups = up_to(random, 3);
    const int64_t channels = up_to(random, 20);
    const int64_t taps = up_to(random, 130);
    const at::Tensor x = at::randn({up_to(random, 600), groups * channels});
    const at::Tensor weight = at::randn({x.size(1), channels, taps}) / std::sqrt(channels * taps);
    const at::Tensor bias = at::randn({x.size(1)});
    const at::Tensor mixed = at::conv1d(wide(x).t(), wide(weight), wide(bias), at::IntArrayRef(1),
                                        at::IntArrayRef(taps / 2), at::IntArrayRef(1), groups);
    expect_close(PositionalConv(weight, bias)(x), x + at::gelu(mixed.slice(1, 0, x.size(0)).t()));
  });
}

TEST_F(Kernels, AttentionWithGatedBias) {
  for_seeds(20, [](Random& random) {
    const int64_t time = up_to(random, 600);
    const int64_t heads = up_to(random, 3);
    const int64_t size = up_to(random, 70);
    const at::Tensor qkv = at::randn({time, 3 * heads * size});
    const RelativeBias bias{at::randn({heads, 2 * time - 1}), at::rand({time, heads})};
    const at::Tensor parts = wide(qkv).view({time, 3, heads, size}).permute({1, 2, 0, 3});
    const at::Tensor distance =
        at::arange(time).unsqueeze(0) - at::arange(time).unsqueeze(1) + time - 1;
    const at::Tensor table =
        bias.by_distance.index_select(1, distance.flatten()).view({heads, time, time});
    const at::Tensor scores = parts[0].matmul(parts[1].transpose(1, 2)) / std::sqrt(size) +
                              table * bias.gate.t().unsqueeze(2);
    expect_close(attention(qkv, heads, bias),
                 scores.softmax(2).matmul(parts[2]).transpose(0, 1).flatten(1));
  });
}

TEST_F(Kernels, DenseHasAutogradsGradients) {
  for_seeds(20, [](Random& random) {
    const at::Tensor x = at::randn({up_to(random, 700), up_to(random, 200)}).requires_grad_();
    const at::Tensor weight = at::randn({x.size(1), up_to(random, 70)}).requires_grad_();
    const at::Tensor bias = at::randn({weight.size(1)}).requires_grad_();
    const at::Tensor y = dense(x, weight, bias, {true, 0.4, static_cast<uint32_t>(random.next())});
    const at::Tensor linear = at::addmm(wide(bias), wide(x), wide(weight));
    const at::Tensor expected = linear * (y > 0) / 0.6;
    expect_close(y, expected);
    const at::Tensor outer = at::randn(y.sizes());
    const auto gradients = torch::autograd::grad({(y * outer).sum()}, {x, weight, bias});
    const auto expected_gradients =
        torch::autograd::grad({(expected * outer).sum()}, {x, weight, bias});
    for (size_t index = 0; index < 3; ++index)
      expect_close(gradients[index], expected_gradients[index]);
  });
}

TEST_F(Kernels, SoftmaxAndCrossEntropy) {
  for_seeds(20, [](Random& random) {
    const at::Tensor logits =
        (at::randn({up_to(random, 300), 1 + up_to(random, 60)}) * up_to(random, 40))
            .requires_grad_();
    const at::Tensor labels = at::randint(logits.size(1), {logits.size(0)}, at::kLong);
    expect_close(nn::log_softmax(logits), wide(logits).log_softmax(1));
    const at::Tensor loss = 3 * cross_entropy(logits, labels);
    const at::Tensor expected = 3 * at::cross_entropy_loss(wide(logits), labels);
    expect_close(loss, expected);
    expect_close(torch::autograd::grad({loss}, {logits})[0] * logits.size(0),
                 torch::autograd::grad({expected}, {logits})[0] * logits.size(0));
  });
  EXPECT_TRUE(
      nn::log_softmax(at::tensor({1.0F, NAN, 2.0F}).unsqueeze(0)).isnan().all().item<bool>());
}

// The error of each row, against its length. A narrow matrix multiplication must also have some
// error, or it was not narrow.
void expect_rounded(const at::Tensor& measured, const at::Tensor& expected, Arithmetic arithmetic) {
  ASSERT_EQ(measured.sizes(), expected.sizes());
  const std::string available = lowest_precision({.precision = Precision::fast});
  const bool bytes = (takes_bytes(arithmetic) && (available == "int8" || available == "amx")) ||
                     (arithmetic == Arithmetic::int7 && available == "int7");
  const auto error = ((measured - expected).norm(2, 1) / expected.norm(2, 1)).max().item<double>();
  const double coarse = available == "int7" ? 0.03 : 0.025;
  EXPECT_LT(error, bytes || available == "bfloat16" ? coarse : 2.5e-3);
  // LibTorch's path leaves the heads, and attention on a CPU, in float32.
  EXPECT_GT(error, bytes ? 1e-3 : available.starts_with("int") ? 1e-5 : -1);
}

TEST_F(Kernels, RowsThatWereQuantisedOnceGiveTheSameBits) {
  const at::Tensor all = at::randn({700, 512});
  const at::Tensor weight = at::randn({512, 40});
  std::vector<int64_t> rows(333);
  for (Random random(0, "rows"); int64_t& row : rows) row = static_cast<int64_t>(random.below(700));
  const at::Tensor x = gather_rows(all, rows);
  const QuantisedRows room = QuantisedRows::with_room(700, 512);
  for (int64_t first = 0; room.words.defined() && first < 700; first += 350)
    room.put(first, all.narrow(0, first, 350));
  const QuantisedRows once = room.gather(rows);
  // Where they exist, the floats are not read.
  EXPECT_TRUE(dense(once.words.defined() ? 0 * x : x, weight, weight[0],
                    {.lowest = Arithmetic::int7, .quantised = once})
                  .equal(dense(x, weight, weight[0], {.lowest = Arithmetic::int7})));
  EXPECT_EQ(once.words.defined(),
            lowest_precision({.precision = Precision::fast}).starts_with("int"));
}

TEST_F(Kernels, NarrowLinearCopesWithOutliers) {
  for_seeds(30, [](Random& random) {
    const Arithmetic arithmetic =
        std::array{Arithmetic::int16, Arithmetic::int8, Arithmetic::int7}[random.below(3)];
    const int64_t inputs =
        takes_bytes(arithmetic) ? 256 * up_to(random, 5) : 15 + up_to(random, 1300);
    // With one scale for a row and no rotation, this channel would cost 8 bits 4% of the result.
    const at::Tensor x = at::randn({1 + up_to(random, 220), inputs});
    x.select(1, up_to(random, inputs) - 1).sign_().mul_(20);
    const at::Tensor weight = at::randn({30 + up_to(random, 150), inputs});
    expect_rounded(Linear(weight, {}, arithmetic)(x), at::linear(wide(x), wide(weight)),
                   arithmetic);
  });
}

TEST_F(Kernels, NarrowSumsCannotOverflowAndNanIsNotLost) {
  for (const Arithmetic arithmetic : {Arithmetic::int7, Arithmetic::int8, Arithmetic::int16}) {
    // Each row is parallel to a column, which gives the largest sum there can be.
    const at::Tensor rows = at::cat(
        {at::ones({1, 4096}), -at::ones({1, 4096}), at::eye(2, 4096), at::zeros({1, 4096})});
    const Linear linear(rows, {}, arithmetic);
    const at::Tensor product = linear(rows).to(at::kFloat);
    EXPECT_TRUE(at::allclose(product.diagonal(), rows.square().sum(1), 0.02));
    const at::Tensor drawn = at::randn({300, 256});
    EXPECT_TRUE(at::allclose(
        dense(drawn, drawn.t().contiguous(), at::zeros({300}), {.lowest = arithmetic}).diagonal(),
        drawn.square().sum(1), 0.02));
    for (const float fault : {NAN, INFINITY}) {
      const at::Tensor x = at::ones({1, 4096});
      x[0][300] = fault;
      EXPECT_FALSE(linear(x).isfinite().any().item<bool>());
    }
  }
}

TEST_F(Kernels, WhatFramesShareCostsNoPrecision) {
  const at::Tensor variation = at::randn({200, 512});
  const at::Tensor common = 5 * at::randn({512});
  const at::Tensor weight = at::randn({64, 512});
  expect_rounded(Linear(weight, -weight.mv(common), Arithmetic::int7)(variation + common),
                 at::linear(wide(variation), wide(weight)), Arithmetic::int7);
}

TEST_F(Kernels, NarrowConvolutions) {
  for_seeds(20, [](Random& random) {
    const Arithmetic arithmetic =
        std::array{Arithmetic::int16, Arithmetic::int8, Arithmetic::int7}[random.below(3)];
    const int64_t inputs =
        takes_bytes(arithmetic) ? 256 * up_to(random, 2) : 15 + up_to(random, 600);
    const at::Tensor weight = at::randn({30 + up_to(random, 70), inputs, up_to(random, 4)});
    const at::Tensor bias = at::randn({weight.size(0)});
    const at::Tensor x = at::randn({8 + up_to(random, 400), inputs}) + 1;
    const int64_t stride = up_to(random, 3);
    expect_rounded(Conv1d(weight, bias, stride, arithmetic)(x, Activation::none),
                   at::conv1d(wide(x).t(), wide(weight), wide(bias), stride).t(), arithmetic);
  });
}

TEST_F(Kernels, NarrowAttentionAndGradients) {
  const at::Tensor qkv = at::randn({701, 384});  // two heads of 64
  expect_rounded(attention(qkv, 2, {}, Arithmetic::int16), attention(qkv, 2), Arithmetic::int16);
  const at::Tensor batch = at::randn({1499, 256});
  const at::Tensor weight = at::randn({256, 70}).requires_grad_();
  const at::Tensor outer = at::randn({1499, 70});
  const at::Tensor y = dense(batch, weight, at::zeros({70}), {.lowest = Arithmetic::int7});
  expect_rounded(y, wide(batch).mm(wide(weight)), Arithmetic::int7);
  expect_rounded(torch::autograd::grad({(y * outer).sum()}, {weight})[0],
                 wide(batch).t().mm(wide(outer)), Arithmetic::int16);
}

TEST_F(Kernels, DropoutIsIndependentBetweenUnitsAndSeeds) {
  const auto kept = [](uint32_t seed) {
    return wide(
        dense(at::ones({4000, 1}), at::ones({1, 128}), at::zeros({128}), {true, 0.4, seed}) > 0);
  };
  const at::Tensor first = kept(1);
  EXPECT_TRUE(first.equal(kept(1)));
  EXPECT_LT((first.mean(0) - 0.6).abs().max().item<double>(), 0.035);
  for (const at::Tensor& other : {kept(2), first.roll(1, 0), first.roll(1, 1)}) {
    EXPECT_NEAR((first * other).mean().item<double>(), 0.36, 0.004);
  }
}

}  // namespace
}  // namespace mgc::nn
