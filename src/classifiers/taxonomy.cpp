#include "mgc/classifiers/taxonomy.h"

#include <numeric>
#include <set>

#include "classifiers/scaler.h"

namespace mgc {
namespace {

std::vector<std::vector<double>> find_centroids(const SegmentMatrix& features,
                                                const std::vector<LabelledTrack>& training,
                                                size_t genres) {
  const Scaler scaler(features, training, true);
  const auto width = static_cast<size_t>(features.width);
  std::vector centroids(genres, std::vector<double>(width));
  std::vector<double> rows(genres);
  const SegmentMatrix scaled = scaler.view(features);
  for (std::vector<float> room; const auto& [track, labels] : training) {
    const std::span<const float> values = scaled.values_of(track, room);
    for (const int label : labels) {
      for (size_t start = 0; start < values.size(); start += width) {
        for (size_t column = 0; column < width; ++column)
          centroids[label][column] += values[start + column];
        ++rows[label];
      }
    }
  }
  for (size_t genre = 0; genre < genres; ++genre) {
    for (double& sum : centroids[genre]) sum /= rows[genre];
  }
  return centroids;
}

}  // namespace

Taxonomy::Taxonomy(const SegmentMatrix& features, const std::vector<LabelledTrack>& training,
                   std::vector<std::string> genres, size_t classes)
    : tree_{std::move(genres)} {
  link(find_centroids(features, training, tree_.genres.size()));
  cut(classes);
}

// Lance and Williams's update, on squared distances. A merged cluster takes its first part's place.
void Taxonomy::link(const std::vector<std::vector<double>>& centroids) {
  const size_t count = centroids.size();
  std::vector squares(count, std::vector<double>(count));
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < a; ++b) {
      squares[a][b] = squares[b][a] =
          std::inner_product(centroids[a].begin(), centroids[a].end(), centroids[b].begin(), 0.0,
                             std::plus(), [](double x, double y) { return (x - y) * (x - y); });
    }
  }
  std::vector<size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::vector<size_t> clusters = places;
  std::vector<double> sizes(count, 1);
  while (places.size() > 1) {
    size_t a = places[0];
    size_t b = places[1];
    for (auto first = places.begin(); first != places.end(); ++first) {
      for (auto second = first + 1; second != places.end(); ++second) {
        if (squares[*first][*second] < squares[a][b]) std::tie(a, b) = std::pair(*first, *second);
      }
    }
    std::erase(places, b);
    for (const size_t other : places) {
      if (other == a) continue;
      squares[a][other] = squares[other][a] =
          ((sizes[a] + sizes[other]) * squares[a][other] +
           (sizes[b] + sizes[other]) * squares[b][other] - sizes[other] * squares[a][b]) /
          (sizes[a] + sizes[b] + sizes[other]);
    }
    sizes[a] += sizes[b];
    tree_.merges.emplace_back(
        std::min(clusters[a], clusters[b]), std::max(clusters[a], clusters[b]),
        std::sqrt(std::max(squares[a][b], 0.0)), static_cast<size_t>(sizes[a]));
    clusters[a] = count + tree_.merges.size() - 1;
  }
}

void Taxonomy::cut(size_t classes) {
  std::vector<std::set<size_t>> members;  // by cluster
  for (size_t genre = 0; genre < tree_.genres.size(); ++genre) members.push_back({genre});
  for (const auto& [first, second, height, size] :
       std::span(tree_.merges).first(tree_.genres.size() - classes)) {
    std::set<size_t> joined;
    for (const size_t part : {first, second}) joined.merge(members[part]);
    members.push_back(std::move(joined));
  }
  std::map<std::string, std::set<size_t>> by_name;
  for (const std::set<size_t>& own : members) {
    std::string name;
    for (const size_t genre : own) name += (name.empty() ? "" : " + ") + tree_.genres[genre];
    if (!own.empty() && !by_name.emplace(name, own).second)
      throw InputError("merged genres are named {}, as a genre of the dataset is. Rename that one.",
                       name);
  }
  class_of_.resize(tree_.genres.size());
  for (const auto& [name, own] : by_name) {
    for (const size_t genre : own) class_of_[genre] = static_cast<int>(classes_.size());
    for (const size_t genre : own) tree_.classes[name].push_back(tree_.genres[genre]);
    classes_.push_back(name);
  }
}

std::vector<int> Taxonomy::classes_of(const std::vector<int>& genres) const {
  std::set<int> classes;
  for (const int genre : genres) classes.insert(class_of_[genre]);
  return {classes.begin(), classes.end()};
}

}  // namespace mgc
