// A C-SVM with the RBF kernel, one class against one. LIBSVM solves each pair. The pairs are taken
// here, so that they run side by side and their kernels come from matrix multiplications.

#include <svm.h>

#include "classifiers/classical/distances.h"
#include "classifiers/classical/estimator.h"
#include "mgc/core/handle.h"
#include "mgc/core/parallel.h"

namespace mgc {
namespace {

struct SvmSettings {
  double c = 0;
  /// 0 stands for scikit-learn's "scale".
  double gamma = 0;
  /// If not 0, a stratified sample of about this size is learnt.
  int64_t rows = 0;
};

void destroy_model(svm_model* model) {
  svm_free_and_destroy_model(&model);
}

at::Tensor rbf(const at::Tensor& squared_distances, double gamma) {
  return squared_distances.mul_(-gamma).clamp_(-60, 0).exp_();  // no slow denormals
}

/// A decision is positive for the first class.
struct PairSolution {
  std::vector<float> weights;  // of each row, without a sign
  float intercept = 0;
};

// `rows` holds `firsts` of one class, and then those of the other.
PairSolution solve_pair(const at::Tensor& rows, int64_t firsts, const SvmSettings& settings) {
  // A whole kernel takes 16 bytes an entry. Past this size, LIBSVM computes the rows that it needs.
  const bool precomputed = rows.size(0) <= 2048;
  const at::Tensor values = precomputed ? rbf(Distances(rows)(rows), settings.gamma) : rows;
  const auto count = static_cast<int>(rows.size(0));
  const auto width = static_cast<int>(values.size(1));
  std::vector<svm_node> nodes;
  nodes.reserve(static_cast<size_t>(count) * static_cast<size_t>(width + 2));
  std::vector<svm_node*> starts;
  std::vector<double> signs;
  const float* value = values.const_data_ptr<float>();
  for (int row = 0; row < count; ++row) {
    starts.push_back(nodes.data() + nodes.size());
    signs.push_back(row < firsts ? 1 : -1);
    if (precomputed) nodes.push_back({0, row + 1.0});
    for (int column = 1; column <= width; ++column) nodes.push_back({column, *value++});
    nodes.push_back({-1, 0});
  }
  const svm_problem problem{count, signs.data(), starts.data()};
  const svm_parameter parameter{.svm_type = C_SVC,
                                .kernel_type = precomputed ? PRECOMPUTED : RBF,
                                .gamma = settings.gamma,
                                .cache_size = 200,
                                .eps = 1e-3,
                                .C = settings.c,
                                .shrinking = 1};
  const Handle<svm_model, destroy_model> model(svm_train(&problem, &parameter));
  PairSolution solution{std::vector<float>(signs.size()), static_cast<float>(-model->rho[0])};
  for (int index = 0; index < model->l; ++index)
    solution.weights[model->sv_indices[index] - 1] =
        static_cast<float>(std::abs(model->sv_coef[0][index]));
  return solution;
}

class Svm : public Estimator {
 public:
  explicit Svm(const SvmSettings& settings) : settings_(settings) {
    [[maybe_unused]] static const bool silenced =
        (svm_set_print_string_function([](const char*) {}), true);
  }

  [[nodiscard]] StoredTensors state() const override {
    return {{"vectors", to_stored(vectors_)},
            {"vectors_by_class", to_stored(at::tensor(counts_))},
            {"weights", to_stored(weights_)},
            {"intercepts", to_stored(intercepts_)},
            {"gamma", {{1}, {static_cast<float>(settings_.gamma)}}}};
  }

 private:
  [[nodiscard]] std::vector<at::Tensor> sample_by_class(const at::Tensor& rows,
                                                        const at::Tensor& targets,
                                                        uint64_t seed) const {
    std::vector<std::vector<int64_t>> members(static_cast<size_t>(classes()));
    for (int64_t row = 0; const int64_t label : labels_in(targets)) members[label].push_back(row++);
    Random random(seed, "sample");
    std::vector<at::Tensor> by_class;
    for (std::vector<int64_t>& own : members) {
      if (settings_.rows > 0 && settings_.rows < rows.size(0)) {
        random.shuffle(own);
        own.resize(static_cast<size_t>(divide_up(std::ssize(own) * settings_.rows, rows.size(0))));
      }
      by_class.push_back(rows.index_select(0, at::tensor(own)));
    }
    return by_class;
  }

  void learn(const at::Tensor& rows, const at::Tensor& targets, const TrainingTask& task) override {
    const std::vector<at::Tensor> by_class = sample_by_class(rows, targets, task.seed);
    if (settings_.gamma == 0) {
      const auto variance = at::cat(by_class).var(/*unbiased=*/false).item<double>();
      settings_.gamma = variance > 0 ? 1 / (variance * static_cast<double>(rows.size(1))) : 1;
    }
    // For each class: the weight of each of its rows against each other class.
    std::vector<at::Tensor> weights;
    weights.reserve(by_class.size());
    for (const at::Tensor& own : by_class) weights.push_back(at::zeros({classes(), own.size(0)}));
    intercepts_ = at::zeros({classes(), classes()});
    parallel_for(classes() * classes(), [&](int64_t pair) {
      const int64_t first = pair / classes();
      const int64_t second = pair % classes();
      if (first >= second) return;
      const int64_t firsts = by_class[first].size(0);
      const PairSolution solution =
          solve_pair(at::cat({by_class[first], by_class[second]}), firsts, settings_);
      std::copy_n(solution.weights.begin(), firsts,
                  weights[first][second].mutable_data_ptr<float>());
      std::copy(solution.weights.begin() + firsts, solution.weights.end(),
                weights[second][first].mutable_data_ptr<float>());
      intercepts_.mutable_data_ptr<float>()[pair] = solution.intercept;
    });
    std::vector<at::Tensor> vectors;
    for (size_t label = 0; label < weights.size(); ++label) {
      const at::Tensor used = weights[label].sum(0).nonzero().squeeze(1);
      vectors.push_back(by_class[label].index_select(0, used));
      weights[label] = weights[label].t().index_select(0, used);
      counts_.push_back(used.size(0));
    }
    vectors_ = at::cat(vectors);
    weights_ = at::cat(weights);
    distances_ = std::make_unique<Distances>(vectors_);
  }

  void restore(const StoredTensors& state, int64_t width) override {
    vectors_ = from_stored(state, "vectors", {-1, width}).clone();
    weights_ = from_stored(state, "weights", {vectors_.size(0), classes()}).clone();
    intercepts_ = from_stored(state, "intercepts", {classes(), classes()}).clone();
    settings_.gamma = from_stored(state, "gamma", {1}).item<double>();
    const at::Tensor counts = from_stored(state, "vectors_by_class", {classes()}).to(at::kLong);
    require_sound(counts.sum().item<int64_t>() == vectors_.size(0));
    std::ranges::copy(labels_in(counts), std::back_inserter(counts_));
    distances_ = std::make_unique<Distances>(vectors_);
  }

  // As in scikit-learn's decision function, a class scores its wins, and up to a third more or less
  // by the sum of its margins. Platt's calibration would cost five more fits, and can contradict
  // the wins.
  [[nodiscard]] at::Tensor estimate(const at::Tensor& rows) const override {
    const std::vector<at::Tensor> kernels =
        rbf((*distances_)(rows), settings_.gamma).split_with_sizes(counts_, 1);
    const std::vector<at::Tensor> weights = weights_.split_with_sizes(counts_);
    const at::Tensor wins = at::zeros({rows.size(0), classes()});
    const at::Tensor margins = at::zeros_like(wins);
    // Each class's pull against each other one.
    std::vector<at::Tensor> pulls(kernels.size());
    for (size_t label = 0; label < kernels.size(); ++label)
      pulls[label] = kernels[label].mm(weights[label]);
    for (int64_t first = 0; first < classes(); ++first) {
      for (int64_t second = first + 1; second < classes(); ++second) {
        const float intercept = intercepts_.const_data_ptr<float>()[first * classes() + second];
        const float* of_first = pulls[first].const_data_ptr<float>();
        const float* of_second = pulls[second].const_data_ptr<float>();
        auto* won = wins.mutable_data_ptr<float>();
        auto* margin = margins.mutable_data_ptr<float>();
        for (int64_t start = 0, end = wins.numel(), step = classes(); start < end; start += step) {
          const float decision = of_first[start + second] - of_second[start + first] + intercept;
          ++won[start + (decision > 0 ? first : second)];
          margin[start + first] += decision;
          margin[start + second] -= decision;
        }
      }
    }
    return (wins + margins / (3 * (margins.abs() + 1))).softmax(1);
  }

  SvmSettings settings_;
  at::Tensor vectors_;           // class by class
  std::vector<int64_t> counts_;  // of each class's vectors
  at::Tensor weights_;           // [vectors, classes]
  at::Tensor intercepts_;        // [classes, classes], above the diagonal
  std::unique_ptr<Distances> distances_;
};

}  // namespace

Head svm_head(HeadOptions& options) {
  constexpr int row_limit = 50'000;
  const SvmSettings settings{options.number("c", 1, 1e-9, 1e9), options.number("gamma", 0, 0, 1e9),
                             options.whole("rows", 0, 0, row_limit)};
  return {.make = estimator_of<Svm>(settings),
          .cost = {.copes_with = [settings](MatrixSize size) {
            return settings.rows > 0 ||
                   (size.rows <= row_limit && size.rows * size.width <= 20'000'000);
          }}};
}

}  // namespace mgc
