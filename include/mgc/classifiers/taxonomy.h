#pragma once

#include "mgc/classifiers/classifier.h"

namespace mgc {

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
  /// `genres`, the whole tree as `merges` in the form of SciPy's linkage, and the `classes` with
  /// their genres.
  [[nodiscard]] Json to_json() const;

 private:
  struct Merge {
    /// A genre, or the number of genres plus an earlier merge.
    size_t first;
    size_t second;
    double height;
    size_t genres;
  };

  void link(const std::vector<std::vector<double>>& centroids);
  void cut(size_t classes);

  std::vector<std::string> genres_;
  std::vector<Merge> merges_;
  std::vector<std::string> classes_;
  std::vector<int> class_of_;  // by genre
};

}  // namespace mgc
