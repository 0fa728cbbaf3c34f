#include "report/plots/tsne.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace mgc {
namespace {

struct Link {
  size_t from;
  size_t to;
  double weight;
};

// Each row's links to its nearest others, under a Gaussian whose width gives the perplexity.
std::vector<Link> link_neighbours(std::span<const float> rows, size_t count) {
  const size_t width = rows.size() / count;
  const size_t nearest = std::min<size_t>(count - 1, 90);
  const double wanted = std::log(std::max(static_cast<double>(nearest) / 3, 1.5));
  std::vector<Link> links;
  for (size_t from = 0; from < count; ++from) {
    std::vector<std::pair<double, size_t>> others;
    for (size_t to = 0; to < count; ++to) {
      double distance = 0;
      for (size_t column = 0; column < width; ++column)
        distance += std::pow(rows[from * width + column] - rows[to * width + column], 2);
      if (to != from) others.emplace_back(distance, to);
    }
    std::ranges::partial_sort(others, others.begin() + static_cast<int64_t>(nearest));
    others.resize(nearest);
    std::vector<double> weights(nearest);
    double total = 0;
    for (double low = -20, high = 20; high - low > 1e-3;) {  // the log of the Gaussian's precision
      const double precision = std::exp((low + high) / 2);
      double spread = 0;
      total = 0;
      for (const auto& [weight, other] : std::views::zip(weights, others)) {
        const double exponent = precision * (other.first - others[0].first);
        total += weight = std::exp(-exponent);
        spread += weight * exponent;
      }
      (std::log(total) + spread / total > wanted ? low : high) = (low + high) / 2;
    }
    for (const auto& [weight, other] : std::views::zip(weights, others))
      links.push_back({from, other.second, weight / total / 2 / static_cast<double>(count)});
  }
  return links;
}

// A quarter of the gradient of the KL divergence.
std::vector<Point> gradient_at(const std::vector<Point>& points, const std::vector<Link>& links,
                               double exaggeration) {
  std::vector<Point> gradient(points.size());
  const auto pull = [&](size_t one, size_t other, const auto& strength) {
    const Point gap{points[one].x - points[other].x, points[one].y - points[other].y};
    const double factor = strength(1 / (1 + gap.x * gap.x + gap.y * gap.y));
    gradient[one] = {gradient[one].x + factor * gap.x, gradient[one].y + factor * gap.y};
    gradient[other] = {gradient[other].x - factor * gap.x, gradient[other].y - factor * gap.y};
  };
  double total = 0;
  for (size_t one = 0; one < points.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      pull(one, other, [&](double nearness) {
        total += 2 * nearness;
        return -nearness * nearness;
      });
    }
  }
  for (Point& own : gradient) own = {own.x / total, own.y / total};
  for (const Link& link : links)
    pull(link.from, link.to,
         [&](double nearness) { return exaggeration * link.weight * nearness; });
  return gradient;
}

}  // namespace

std::vector<Point> tsne(std::span<const float> rows, size_t count) {
  const size_t width = rows.size() / count;
  const double largest = std::max(
      std::ranges::max(rows | std::views::transform([](float x) { return std::abs(x); })), 1e-30F);
  std::vector<Point> points;
  for (size_t row = 0; row < count; ++row)
    points.push_back({1e-3 * rows[row * width] / largest,
                      width > 1 ? 1e-3 * rows[row * width + 1] / largest : 0});
  const std::vector<Link> links = link_neighbours(rows, count);
  std::vector<Point> speeds(count);
  for (int step = 0; step < 400; ++step) {
    const double exaggeration = step < 100 ? 12 : 1;
    const double rate = static_cast<double>(count) / exaggeration;  // Belkina and others, 2019
    for (const auto& [point, speed, slope] :
         std::views::zip(points, speeds, gradient_at(points, links, exaggeration))) {
      speed = {0.8 * speed.x - rate * slope.x, 0.8 * speed.y - rate * slope.y};
      point = {point.x + speed.x, point.y + speed.y};
    }
  }
  return points;
}

}  // namespace mgc
