// A random forest, and a single tree as a forest of one that leaves nothing to chance but ties.

#include "classifiers/classical/cart.h"
#include "classifiers/classical/estimator.h"
#include "mgc/core/parallel.h"
#include "mgc/nn/tensors.h"

namespace mgc {
namespace {

class Forest : public Estimator {
 public:
  Forest(int trees, int depth, bool randomised)
      : trees_(static_cast<size_t>(trees)), depth_(depth), randomised_(randomised) {}

  // Positions count within a tree, so float32 holds them exactly.
  [[nodiscard]] StoredTensors state() const override {
    StoredTensors tensors{{"sizes", {{0, 2}}}, {"nodes", {{0, 3}}}, {"shares", {{0, 2}}}};
    const auto add_row = [](StoredTensor& tensor, auto... values) {
      ++tensor.shape[0];
      (tensor.values.push_back(static_cast<float>(values)), ...);
    };
    StoredTensor& nodes = tensors["nodes"];
    StoredTensor& shares = tensors["shares"];
    for (const DecisionTree& tree : trees_) {
      add_row(tensors["sizes"], tree.nodes.size(), tree.shares.size());
      for (const auto& [column, threshold, next] : tree.nodes)
        add_row(nodes, column, threshold, next);
      for (const auto& [label, share] : tree.shares) add_row(shares, label, share);
    }
    return tensors;
  }

 private:
  void learn(const at::Tensor& rows, const at::Tensor& targets, const TrainingTask& task) override {
    const auto width = static_cast<size_t>(rows.size(1));
    const SortedColumns columns(nn::values_of(rows), width);
    const TreeSettings settings{depth_, randomised_ ? static_cast<size_t>(std::sqrt(width)) : width,
                                randomised_};
    parallel_for(std::ssize(trees_), [&](int64_t index) {
      Random random(task.seed, fmt::format("tree {}", index));
      trees_[index] =
          grow_tree(columns, labels_in(targets), static_cast<size_t>(classes()), settings, random);
    });
  }

  void restore(const StoredTensors& state, int64_t width) override {
    std::span<const float> sizes = stored_tensor(state, "sizes", {std::ssize(trees_), 2}).values;
    std::span<const float> nodes = stored_tensor(state, "nodes", {-1, 3}).values;
    std::span<const float> shares = stored_tensor(state, "shares", {-1, 2}).values;
    const auto take = [](std::span<const float>& values) {
      require_sound(!values.empty());
      return std::exchange(values, values.subspan(1)).front();
    };
    const auto take_whole = [&](std::span<const float>& values, int64_t least, int64_t most) {
      const double value = take(values);
      require_sound(value >= static_cast<double>(least) && value <= static_cast<double>(most));
      return static_cast<int32_t>(value);
    };
    for (DecisionTree& tree : trees_) {
      const int32_t node_count = take_whole(sizes, 1, 1 << 24);
      const int32_t share_count = take_whole(sizes, 1, 1 << 24);
      for (int32_t index = 0; index < node_count; ++index) {
        const int32_t column = take_whole(nodes, -classes(), width - 1);
        const float threshold = take(nodes);
        tree.nodes.push_back({column, threshold,
                              column < 0 ? take_whole(nodes, 0, share_count + column)
                                         : take_whole(nodes, index + 1, node_count - 2)});
      }
      for (int32_t index = 0; index < share_count; ++index)
        tree.shares.push_back({take_whole(shares, 0, classes() - 1), take(shares)});
    }
  }

  [[nodiscard]] at::Tensor estimate(const at::Tensor& rows) const override {
    const at::Tensor sums = at::zeros({rows.size(0), classes()}, at::kDouble);
    const std::span<const float> values = nn::values_of(rows);
    const auto width = static_cast<size_t>(rows.size(1));
    for (const DecisionTree& tree : trees_) {
      auto* sum = sums.mutable_data_ptr<double>();
      for (size_t start = 0; start < values.size(); start += width, sum += classes()) {
        for (const auto& [label, share] : tree.leaf_of(&values[start])) sum[label] += share;
      }
    }
    return sums / std::ssize(trees_);
  }

  std::vector<DecisionTree> trees_;
  int depth_;
  bool randomised_;
};

Head head_of_trees(int trees, HeadOptions& options, bool randomised) {
  return {.make = estimator_of<Forest>(trees, options.whole("depth", 0, 0, 10'000), randomised),
          .cost = {is_small_enough_for_trees, 3}};
}

}  // namespace

Head tree_head(HeadOptions& options) {
  return head_of_trees(1, options, false);
}

Head forest_head(HeadOptions& options) {
  return head_of_trees(options.whole("trees", 100, 1, 100'000), options, true);
}

}  // namespace mgc
