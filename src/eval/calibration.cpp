#include "mgc/eval/calibration.h"

#include <array>
#include <cmath>
#include <numeric>

namespace mgc {
namespace {

// Trees and neighbours give a genre exactly 0.
double log_share(float probability) {
  return std::log(std::max(probability, 1e-6F));
}

}  // namespace

std::vector<double> tempered(std::span<const float> probabilities, double temperature) {
  std::vector<double> result(probabilities.size());
  std::ranges::transform(probabilities, result.begin(),
                         [&](float one) { return std::exp(log_share(one) / temperature); });
  const double sum = std::reduce(result.begin(), result.end());
  for (double& one : result) one /= sum;
  return result;
}

// The usual fit maximises the likelihood of the true genres. But an SVM's lower ranks and a kNN's
// zeros are no probabilities, and flattening those drags down the confidence that users read.
std::optional<double> fit_temperature(const FoldOutcome& validation) {
  if (validation.task == Task::tagging) return std::nullopt;
  const auto count = static_cast<double>(validation.tracks.size());
  const auto hits = std::ranges::count_if(
      validation.tracks,
      [sum = position_of_rule("sum")](auto& track) { return track.is_right(sum); });
  // No number of hits proves certainty.
  const double accuracy = (static_cast<double>(hits) + 0.5) / (count + 1);
  const auto excess = [&](double temperature) {
    double sum = 0;
    for (const FoldOutcome::TrackOutcome& track : validation.tracks)
      sum += std::ranges::max(tempered(track.probabilities, temperature));
    return sum / count - accuracy;
  };
  if (std::abs(excess(1)) <= 2 * std::sqrt(accuracy * (1 - accuracy) / count)) return 1;
  double low = 1.0 / 20;
  double high = 20;
  while (high > 1.005 * low) {
    const double middle = std::sqrt(low * high);
    (excess(middle) > 0 ? low : high) = middle;
  }
  return std::sqrt(low * high);
}

double calibration_error(const FoldOutcome& test, double temperature) {
  constexpr size_t bins = 15;
  std::array<double, bins> gaps{};
  for (const FoldOutcome::TrackOutcome& track : test.tracks) {
    const double confidence = std::ranges::max(tempered(track.probabilities, temperature));
    const size_t bin = std::min(static_cast<size_t>(confidence * bins), bins - 1);
    gaps.at(bin) += confidence - (track.is_right(position_of_rule("sum")) ? 1 : 0);
  }
  double total = 0;
  for (const double gap : gaps) total += std::abs(gap);
  return total / static_cast<double>(test.tracks.size());
}

}  // namespace mgc
