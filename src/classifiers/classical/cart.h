#pragma once

// Classification trees with the Gini criterion, grown by scikit-learn's rules.

#include <cstdint>
#include <span>
#include <vector>

#include "mgc/core/random.h"

namespace mgc {

/// The training rows, with each column sorted once for all trees.
class SortedColumns {
 public:
  struct Entry {
    float value;
    int32_t row;
  };

  SortedColumns(std::span<const float> values, size_t width);

  [[nodiscard]] size_t width() const { return width_; }
  /// Ascending.
  [[nodiscard]] const Entry* entries(size_t column) const { return &entries_[column * rows_]; }
  /// Each row's position among those.
  [[nodiscard]] const int32_t* ranks(size_t column) const { return &ranks_[column * rows_]; }

 private:
  size_t width_;
  size_t rows_;
  std::vector<Entry> entries_;
  std::vector<int32_t> ranks_;
};

struct DecisionTree {
  struct Node {
    /// Or, in a leaf, minus the number of its shares.
    int32_t column = 0;
    float threshold = 0;
    /// The child for values up to the threshold, which the other follows; or a leaf's first share.
    int32_t next = 0;
  };
  struct Share {
    int32_t label;
    float share;
  };

  std::vector<Node> nodes;
  std::vector<Share> shares;

  [[nodiscard]] std::span<const Share> leaf_of(const float* row) const;
};

struct TreeSettings {
  /// 0 sets no limit.
  int depth = 0;
  /// How many columns each node draws and tries.
  size_t columns = 0;
  /// Whether the rows are drawn with replacement.
  bool bootstrap = false;
};

DecisionTree grow_tree(const SortedColumns& columns, std::span<const int64_t> labels,
                       size_t classes, const TreeSettings& settings, Random& random);

}  // namespace mgc
