#pragma once

#include <string>
#include <vector>

#include "mgc/data/dataset.h"

namespace mgc {

/// Positions in `Dataset::tracks`, ascending. No track is in two of the lists, and some splits
/// leave tracks out.
struct Fold {
  std::vector<size_t> train;
  std::vector<size_t> validation;
  std::vector<size_t> test;
  /// Both count from 1, and `number` does so anew in each repeat.
  int repeat = 1;
  int number = 1;
  /// Whether `validation` was taken from the tracks that the split gave for training.
  bool validation_is_held_out = false;
};

using Split = std::vector<Fold>;

inline constexpr int fold_limit = 1000;

/// `name` is what --split takes; see docs/commands.md. If it gives a fold no validation tracks and
/// `needs_validation`, 15% of the training tracks become those. It is an error if a fold would
/// train without one of the genres.
Split make_split(const Dataset& dataset, const std::string& name, uint64_t seed,
                 bool needs_validation = true);

/// Keeps up to `size` training tracks of each genre in each fold. Those of a smaller size are among
/// them.
void limit_training(Split& split, const Dataset& dataset, int size, uint64_t seed);

/// Refuses a name that is a split for no dataset.
void require_split_name(const std::string& name);

/// Whether mgc draws the split of this name, and so keeps related tracks in one fold.
bool is_drawn(const std::string& name);

/// Of the file or the lists that `name` stands for; empty for any other split.
std::string hash_split_files(const std::string& name);

/// The only split of a dataset that has test data: it trains on the rest.
inline const std::string across_datasets = "across";

}  // namespace mgc
