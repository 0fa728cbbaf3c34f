#include "classifiers/classical/cart.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "mgc/core/parallel.h"

namespace mgc {
namespace {

class TreeGrower {
 public:
  TreeGrower(const SortedColumns& columns, std::span<const int64_t> labels, size_t classes,
             const TreeSettings& settings, Random& random)
      : columns_(columns),
        settings_(settings),
        random_(random),
        samples_(labels.size()),
        order_(columns.width()),
        present_(labels.size() / 64 + 1),
        ranks_(labels.size()),
        totals_(classes),
        left_(classes) {
    for (size_t row = 0; row < labels.size(); ++row) {
      samples_[row].label = static_cast<int32_t>(labels[row]);
      ++samples_[settings.bootstrap ? random.below(labels.size()) : row].weight;
    }
    for (size_t row = 0; row < labels.size(); ++row) {
      if (samples_[row].weight > 0) rows_.push_back(static_cast<int32_t>(row));
    }
    std::iota(order_.begin(), order_.end(), 0);
  }

  DecisionTree grow() {
    struct Pending {
      size_t node;
      std::span<int32_t> rows;
      int depth;
    };
    DecisionTree tree{{{}}, {}};
    for (std::vector<Pending> stack{{0, rows_, 0}}; !stack.empty();) {
      const auto [node, rows, depth] = stack.back();
      stack.pop_back();
      count_classes(rows);
      const bool may_split =
          labels_here_.size() > 1 && (settings_.depth == 0 || depth < settings_.depth);
      const Cut cut = may_split ? best_cut(rows) : Cut();
      if (cut.found()) {
        const int32_t* ranks = columns_.ranks(cut.column);
        const auto right = std::partition(rows.begin(), rows.end(),
                                          [&](int32_t row) { return ranks[row] <= cut.below; });
        const size_t child = tree.nodes.size();
        tree.nodes[node] = {static_cast<int32_t>(cut.column), threshold_of(cut),
                            static_cast<int32_t>(child)};
        tree.nodes.resize(child + 2);
        stack.push_back({child + 1, {right, rows.end()}, depth + 1});
        stack.push_back({child, {rows.begin(), right}, depth + 1});
        continue;
      }
      tree.nodes[node] = {-static_cast<int32_t>(labels_here_.size()), 0,
                          static_cast<int32_t>(tree.shares.size())};
      for (const int32_t label : labels_here_)
        tree.shares.push_back(
            {label, static_cast<float>(totals_[label]) / static_cast<float>(weight_here_)});
    }
    return tree;
  }

 private:
  struct Sample {
    int32_t label = 0;
    int32_t weight = 0;
  };

  struct Cut {
    /// The sum over both sides of the squared class weights over the side's weight. The largest has
    /// the least impurity.
    double score = 0;
    size_t column = 0;
    /// The ranks on either side.
    int32_t below = 0;
    int32_t above = 0;

    [[nodiscard]] bool found() const { return score > 0; }
  };

  void count_classes(std::span<const int32_t> rows) {
    for (const int32_t label : labels_here_) totals_[label] = 0;
    labels_here_.clear();
    weight_here_ = 0;
    squares_here_ = 0;
    for (const int32_t row : rows) {
      const auto [label, weight] = samples_[row];
      if (totals_[label] == 0) labels_here_.push_back(label);
      totals_[label] += weight;
      weight_here_ += weight;
    }
    for (const int32_t label : labels_here_) squares_here_ += totals_[label] * totals_[label];
  }

  // More columns are drawn while all so far are constant here.
  Cut best_cut(std::span<const int32_t> rows) {
    Cut best;
    for (size_t drawn = 0; drawn < order_.size() && (drawn < settings_.columns || !best.found());
         ++drawn) {
      std::swap(order_[drawn], order_[drawn + random_.below(order_.size() - drawn)]);
      try_column(order_[drawn], sorted_ranks(order_[drawn], rows), best);
    }
    return best;
  }

  // Ranks are distinct, so marking them in a set of bits sorts them, unless they are very sparse.
  std::span<const int32_t> sorted_ranks(size_t column, std::span<const int32_t> rows) {
    const int32_t* ranks = columns_.ranks(column);
    const std::span sorted(ranks_.data(), rows.size());
    if (present_.size() > 8 * rows.size()) {
      std::ranges::transform(rows, sorted.begin(), [&](int32_t row) { return ranks[row]; });
      std::ranges::sort(sorted);
      return sorted;
    }
    for (const int32_t row : rows) present_[ranks[row] >> 6] |= uint64_t{1} << (ranks[row] & 63);
    auto next = sorted.begin();
    for (int32_t first = 0; uint64_t& word : present_) {
      for (uint64_t bits = std::exchange(word, 0); bits != 0; bits &= bits - 1)
        *next++ = first + std::countr_zero(bits);
      first += 64;
    }
    return sorted;
  }

  void try_column(size_t column, std::span<const int32_t> ranks, Cut& best) {
    const SortedColumns::Entry* entries = columns_.entries(column);
    for (const int32_t label : labels_here_) left_[label] = 0;
    int64_t left_weight = 0;
    int64_t left_squares = 0;
    int64_t right_squares = squares_here_;
    for (size_t at = 0; at + 1 < ranks.size(); ++at) {
      const auto [value, row] = entries[ranks[at]];
      const auto [label, weight] = samples_[row];
      left_squares += weight * (2 * left_[label] + weight);
      right_squares += weight * (weight - 2 * (totals_[label] - left_[label]));
      left_[label] += weight;
      left_weight += weight;
      const auto left = static_cast<double>(left_weight);
      const auto right = static_cast<double>(weight_here_ - left_weight);
      const double numerator =
          static_cast<double>(left_squares) * right + static_cast<double>(right_squares) * left;
      if (numerator > best.score * left * right && value != entries[ranks[at + 1]].value)
        best = {numerator / (left * right), column, ranks[at], ranks[at + 1]};
    }
  }

  [[nodiscard]] float threshold_of(const Cut& cut) const {
    const float below = columns_.entries(cut.column)[cut.below].value;
    const float above = columns_.entries(cut.column)[cut.above].value;
    const float middle = std::midpoint(below, above);
    return middle < above ? middle : below;
  }

  const SortedColumns& columns_;
  const TreeSettings& settings_;
  Random& random_;
  std::vector<Sample> samples_;  // by row
  std::vector<int32_t> rows_;    // each node has a stretch of these
  std::vector<size_t> order_;    // of the columns
  std::vector<uint64_t> present_;
  std::vector<int32_t> ranks_;
  // Of the node at hand.
  std::vector<int32_t> labels_here_;
  std::vector<int64_t> totals_;
  std::vector<int64_t> left_;
  int64_t weight_here_ = 0;
  int64_t squares_here_ = 0;
};

}  // namespace

SortedColumns::SortedColumns(std::span<const float> values, size_t width)
    : width_(width), rows_(values.size() / width), entries_(values.size()), ranks_(values.size()) {
  parallel_for(static_cast<int64_t>(width), [&](int64_t index) {
    const auto column = static_cast<size_t>(index);
    const std::span own(&entries_[column * rows_], rows_);
    for (size_t row = 0; row < rows_; ++row)
      own[row] = {values[row * width + column], static_cast<int32_t>(row)};
    std::ranges::stable_sort(own, {}, &Entry::value);
    for (int32_t rank = 0; const Entry& entry : own)
      ranks_[column * rows_ + static_cast<size_t>(entry.row)] = rank++;
  });
}

std::span<const DecisionTree::Share> DecisionTree::leaf_of(const float* row) const {
  const Node* node = nodes.data();
  while (node->column >= 0)
    node = &nodes[node->next + (row[node->column] > node->threshold ? 1 : 0)];
  return std::span(shares).subspan(static_cast<size_t>(node->next),
                                   static_cast<size_t>(-node->column));
}

DecisionTree grow_tree(const SortedColumns& columns, std::span<const int64_t> labels,
                       size_t classes, const TreeSettings& settings, Random& random) {
  return TreeGrower(columns, labels, classes, settings, random).grow();
}

}  // namespace mgc
