// Gradient-boosted trees, with the defaults of XGBoost's own scikit-learn interface.

#include <xgboost/c_api.h>

#include "classifiers/classical/estimator.h"
#include "mgc/core/handle.h"

namespace mgc {
namespace {

void require_success(int status) {
  if (status == 0) return;
  const std::string message = XGBGetLastError();
  throw std::runtime_error("XGBoost failed: " + message.substr(0, message.find('\n')));
}

Handle<void, XGDMatrixFree> to_dmatrix(const at::Tensor& rows, int threads) {
  DMatrixHandle matrix = nullptr;
  require_success(
      XGDMatrixCreateFromMat_omp(rows.const_data_ptr<float>(), static_cast<bst_ulong>(rows.size(0)),
                                 static_cast<bst_ulong>(rows.size(1)), NAN, &matrix, threads));
  return Handle<void, XGDMatrixFree>(matrix);
}

class Boosting : public Estimator {
 public:
  /// `parameters` have XGBoost's names.
  Boosting(int rounds, Json parameters) : rounds_(rounds), parameters_(std::move(parameters)) {}

  [[nodiscard]] StoredTensors state() const override {
    bst_ulong size = 0;
    const char* bytes = nullptr;
    require_success(
        XGBoosterSaveModelToBuffer(booster_.get(), R"({"format": "ubj"})", &size, &bytes));
    return {{"model", {{static_cast<int64_t>(size)}, {}, {bytes, size}}}};
  }

 private:
  void set(const Json& parameters) const {
    for (const auto& [name, value] : parameters.items())
      require_success(XGBoosterSetParam(booster_.get(), name.c_str(), plain_text(value).c_str()));
  }

  void learn(const at::Tensor& rows, const at::Tensor& targets, const TrainingTask& task) override {
    // Its threads wait for each other at every level, which only a large matrix repays.
    const int threads = rows.size(0) >= 10'000 ? task.threads : 1;
    const auto matrix = to_dmatrix(rows, threads);
    const std::vector<float> labels = to_vector(targets);
    const Json array{{"data", {reinterpret_cast<uintptr_t>(labels.data()), true}},
                     {"shape", {labels.size()}},
                     {"typestr", "<f4"},
                     {"version", 3}};
    require_success(XGDMatrixSetInfoFromInterface(matrix.get(), "label", array.dump().c_str()));
    DMatrixHandle cached = matrix.get();
    BoosterHandle booster = nullptr;
    require_success(XGBoosterCreate(&cached, 1, &booster));
    booster_.reset(booster);
    set(parameters_);
    set({{"tree_method", "hist"},
         {"verbosity", 0},
         {"nthread", threads},
         {"seed", task.seed >> 33}});
    set(classes() == 2 ? Json{{"objective", "binary:logistic"}}
                       : Json{{"objective", "multi:softprob"}, {"num_class", classes()}});
    for (int round = 0; round < rounds_; ++round)
      require_success(XGBoosterUpdateOneIter(booster, round, cached));
    prepare_to_predict(rows.size(1));
  }

  void restore(const StoredTensors& state, int64_t width) override {
    const std::string& model = stored_tensor(state, "model", {-1}).bytes;
    BoosterHandle booster = nullptr;
    require_success(XGBoosterCreate(nullptr, 0, &booster));
    booster_.reset(booster);
    require_sound(model.size() > 2 &&
                  XGBoosterLoadModelFromBuffer(booster, model.data(), model.size()) == 0);
    prepare_to_predict(width);
  }

  void prepare_to_predict(int64_t width) const {
    set({{"nthread", 1}});
    // A booster takes up new settings at its next use, which must not be in two threads at once.
    static_cast<void>(estimate(at::zeros({1, width})));
  }

  [[nodiscard]] at::Tensor estimate(const at::Tensor& rows) const override {
    constexpr const char* request =
        R"({"type": 0, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": true})";
    const bst_ulong* shape = nullptr;
    bst_ulong dimensions = 0;
    const float* values = nullptr;
    require_success(XGBoosterPredictFromDMatrix(booster_.get(), to_dmatrix(rows, 1).get(), request,
                                                &shape, &dimensions, &values));
    const at::Tensor found =
        at::tensor(at::ArrayRef<float>(values, shape[0] * shape[1])).view({rows.size(0), -1});
    return classes() == 2 ? at::cat({1 - found, found}, 1) : found;
  }

  int rounds_;
  Json parameters_;
  Handle<void, XGBoosterFree> booster_;
};

}  // namespace

Head xgboost_head(HeadOptions& options) {
  const Json parameters{{"max_depth", options.whole("depth", 6, 1, 30)},
                        {"eta", options.number("rate", 0.3, 1e-6, 1)},
                        {"subsample", options.number("subsample", 1, 0.01, 1)},
                        {"max_bin", options.whole("bins", 256, 2, 65'536)},
                        {"lambda", options.number("lambda", 1, 0, 1e9)}};
  return {.make = estimator_of<Boosting>(options.whole("rounds", 100, 1, 100'000), parameters),
          .cost = {is_small_enough_for_trees, 3}};
}

}  // namespace mgc
