#include <algorithm>
#include <numeric>
#include <regex>

#include "experiment/sweep/jobs.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

std::optional<int> slurm_array(const std::string& name) {
  return parse_number<int>(environment_variable(("SLURM_ARRAY_TASK_" + name).c_str()).value_or(""));
}

// Floating-point operations for a second of audio, roughly. Finished jobs count too: a requeued
// task must get the chains that it had.
double estimate_cost(const Chain& chain) {
  static const std::regex large("large|xls|330m|300m");
  const bool is_large = std::regex_search(features_name(*chain[0]), large);
  const bool is_encoder = chain[0]->reads_audio() && !is_built_in(chain[0]->features);
  const double width = !is_encoder ? 50 : is_large ? 1024 : 768;
  std::vector<Layer> layers{Layer::final()};
  for (int index = is_large ? 24 : 12; is_encoder && index >= 0; --index)
    layers.insert(layers.begin(), {index});
  constexpr double frames = 50;
  constexpr double front_end = 1e8;
  constexpr double network = 1e10;                         // in an epoch
  const double block = 24 * width * width + 6000 * width;  // its layers, and attention over 30 s
  const double epoch = 6 * 128 * (width + 100);  // a segment trains one fold and validates one
  int depth = 0;
  double training = 0;
  for (const Experiment* experiment : chain) {
    const Head head = find_head(experiment->head);
    const AdamSettings adam = head.adam.value_or(AdamSettings());
    for (const Experiment& job : by_layer(*experiment, layers)) {
      training += std::min(adam.epochs, 2 * adam.patience) *
                  (head.cost.large_network ? network : frames * epoch);
      const std::optional<int> last = parse_number<int>(split(job.features.layers, '+').back());
      depth = std::max(depth, last.value_or(depth_of(Layer::final(), layers)));
    }
  }
  return training + (is_encoder ? frames * (front_end + depth * block) : 0);
}

}  // namespace

Shard select_shard(const std::string& text) {
  if (!text.empty()) {
    const std::vector<std::string> parts = split(text, '/');
    const int index = parse_number<int>(trim(parts.front())).value_or(-1);
    const int count = parse_number<int>(trim(parts.back())).value_or(0);
    if (parts.size() != 2 || index < 0 || index >= count)
      throw InputError("--shard must be I/N with I from 0 to N-1, such as 0/4, not \"{}\".", text);
    return {index, count};
  }
  const std::optional<int> id = slurm_array("ID");
  if (!id) return {};
  const int count = slurm_array("COUNT").value_or(0);
  const int first = slurm_array("MIN").value_or(0);
  const int step = std::max(1, slurm_array("STEP").value_or(1));
  const int64_t last = first + int64_t{count - 1} * step;
  if (slurm_array("MAX").value_or(last) != last || *id < first || *id > last ||
      (*id - first) % step != 0) {
    throw InputError(
        "the Slurm array is not an even range such as 0-3, so task {} has no place in it. Give "
        "--shard I/N.",
        *id);
  }
  return {(*id - first) / step, count, true};
}

std::vector<Chain> take_shard(const std::vector<Chain>& chains, Shard shard) {
  if (shard.count == 1) return chains;
  std::vector<double> costs(chains.size());
  std::ranges::transform(chains, costs.begin(), estimate_cost);
  std::vector<size_t> order(chains.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t chain) { return costs[chain]; });
  std::vector<double> loads(std::min(chains.size(), static_cast<size_t>(shard.count)));
  std::vector<Chain> own(chains.size());
  for (const size_t chain : order) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += costs[chain];
    if (lightest - loads.begin() == shard.index) own[chain] = chains[chain];
  }
  std::erase(own, Chain());
  return own;
}

}  // namespace mgc
