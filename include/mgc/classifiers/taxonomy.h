#pragma once

#include "mgc/classifiers/classifier.h"

namespace mgc {

struct TaxonomyTree {
  /// As in SciPy's linkage: two parts, their distance, and the number of their genres. A part is a
  /// genre, or the number of genres plus an earlier merge.
  using Merge = std::tuple<size_t, size_t, double, size_t>;

  std::vector<std::string> genres;
  std::vector<Merge> merges;
  /// The genres of each.
  std::map<std::string, std::vector<std::string>> classes;

  bool operator==(const TaxonomyTree&) const = default;
};

/// Genres merged into fewer classes, by Ward's clustering of their standardised centroids.
class Taxonomy {
 public:
  /// The labels of `training` are positions in `genres`, and each genre has a track there.
  Taxonomy(const SegmentMatrix& features, const std::vector<LabelledTrack>& training,
           std::vector<std::string> genres, size_t classes);

  /// Such as "blues + jazz", sorted.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  /// The classes of these genres, ascending and each once.
  [[nodiscard]] std::vector<int> classes_of(const std::vector<int>& genres) const;
  [[nodiscard]] const TaxonomyTree& tree() const { return tree_; }

 private:
  void link(const std::vector<std::vector<double>>& centroids);
  void cut(size_t classes);

  TaxonomyTree tree_;
  std::vector<std::string> classes_;
  std::vector<int> class_of_;  // by genre
};

}  // namespace mgc
