#include "classifiers/classical/distances.h"
#include "classifiers/classical/estimator.h"

namespace mgc {
namespace {

class NearestNeighbours : public Estimator {
 public:
  explicit NearestNeighbours(int k) : k_(static_cast<size_t>(k)) {}

  [[nodiscard]] StoredTensors state() const override {
    return {{"rows", to_stored(rows_)}, {"targets", to_stored(targets_)}};
  }

 private:
  // Few enough that the distances stay in cache.
  static constexpr int64_t block_rows = 1024;

  /// Of equal distances, the earlier row is the nearer.
  using Neighbour = std::pair<float, int64_t>;

  void learn(const at::Tensor& rows, const at::Tensor& targets,
             const TrainingTask& /*task*/) override {
    if (static_cast<int64_t>(k_) > rows.size(0))
      throw InputError("knn has k={}, and a fold trains on only {} rows. Lower it, as in knn:k=1.",
                       k_, rows.size(0));
    keep(rows, targets);
  }

  void restore(const StoredTensors& state, int64_t width) override {
    const at::Tensor rows = from_stored(state, "rows", {-1, width});
    const int64_t count = rows.size(0);
    if (state.contains("targets") && state.at("targets").shape.size() == 2)
      return keep(rows, from_stored(state, "targets", {count, classes()}).clone());
    keep(rows, from_stored(state, "targets", {count}).to(at::kLong));
  }

  void keep(const at::Tensor& rows, const at::Tensor& targets) {
    rows_ = rows.clone();
    targets_ = targets;
    for (const at::Tensor& block : rows_.split(block_rows)) blocks_.emplace_back(block);
  }

  // `nearest` is a heap with the furthest on top.
  static void offer(std::span<const float> distances, int64_t first,
                    std::vector<Neighbour>& nearest) {
    constexpr size_t run = 64;
    for (size_t start = 0; start < distances.size(); start += run) {
      const std::span<const float> part =
          distances.subspan(start, std::min(run, distances.size() - start));
      // Most runs hold no candidate, and this form of the test becomes vector code.
      int candidates = 0;
      for (const float limit = nearest.front().first; const float distance : part)
        candidates += distance < limit ? 1 : 0;
      for (size_t at = 0; candidates > 0 && at < part.size(); ++at) {
        if (!(part[at] < nearest.front().first)) continue;
        std::ranges::pop_heap(nearest);
        nearest.back() = {part[at], first + static_cast<int64_t>(start + at)};
        std::ranges::push_heap(nearest);
      }
    }
  }

  [[nodiscard]] at::Tensor estimate(const at::Tensor& rows) const override {
    std::vector nearest(static_cast<size_t>(rows.size(0)), std::vector(k_, Neighbour{INFINITY, 0}));
    for (int64_t first = 0; const Distances& block : blocks_) {
      const at::Tensor distances = block(rows);
      const auto width = static_cast<size_t>(distances.size(1));
      for (size_t row = 0; row < nearest.size(); ++row)
        offer({distances.const_data_ptr<float>() + row * width, width}, first, nearest[row]);
      first += block_rows;
    }
    std::vector<int64_t> found;
    for (const std::vector<Neighbour>& own : nearest) {
      if (own.front().first == INFINITY)
        return at::full({rows.size(0), classes()}, NAN);  // an overflow
      for (const Neighbour& neighbour : own) found.push_back(neighbour.second);
    }
    const at::Tensor votes = targets_.index_select(0, at::tensor(found));
    return (votes.dim() == 1 ? at::one_hot(votes, classes()) : votes)
        .view({rows.size(0), -1, classes()})
        .mean(1, false, at::kFloat);
  }

  size_t k_;
  at::Tensor rows_;
  at::Tensor targets_;
  std::vector<Distances> blocks_;
};

}  // namespace

Head knn_head(HeadOptions& options) {
  return {.make = estimator_of<NearestNeighbours>(options.whole("k", 5, 1, 1000)),
          // Every pair of rows is compared, at a cost that narrow rows hardly lower.
          .cost = {.copes_with =
                       [](MatrixSize size) {
                         return std::pow(size.rows, 2) * static_cast<double>(size.width + 64) <=
                                4e12;
                       },
                   .copies = 3},
          .learns_tags = true};
}

}  // namespace mgc
