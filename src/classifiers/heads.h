#pragma once

#include "mgc/classifiers/classifier.h"
#include "mgc/io/named_options.h"

namespace mgc {

/// A head's name, with the settings that all heads share.
class HeadOptions : public NamedOptions {
 public:
  explicit HeadOptions(const HeadSettings& settings)
      : NamedOptions("head", settings.name), settings_(settings) {}

  [[nodiscard]] const HeadSettings& settings() const { return settings_; }

 private:
  const HeadSettings& settings_;
};

// A head is a function NAME_head, and its name here. Users write dashes for the underscores.
// clang-format off
#define MGC_HEADS(X) \
  X(mlp) X(paper_mlp) X(marble_mlp) X(logreg) X(knn) X(svm) X(naive_bayes) X(tree) X(forest) \
  X(xgboost) X(ensemble) X(average) X(search) X(layer_sum) X(stats_pool) X(attentive_pool) X(cross_attention) \
  X(finetune) X(abdoli_cnn) X(allamy_resnet) X(bbnn) X(choi_crnn) X(dieleman_cnn) X(hassan_cnn) \
  X(hassan_crnn) X(hassan_mlp) X(hassan_transformer) X(indrnn) X(koerich_cnn) X(koerich_stft_cnn) \
  X(pons_cnn) X(poonia_cnn)
// clang-format on
#define MGC_DECLARE(name) Head name##_head(HeadOptions& options);
MGC_HEADS(MGC_DECLARE)
#undef MGC_DECLARE

/// One of `head` for each class of a multi-label task.
std::unique_ptr<Classifier> make_one_against_rest(const Head& head, nn::Device device);
std::unique_ptr<Classifier> with_scaler(std::unique_ptr<Classifier> classifier, bool standardise,
                                        const Head& head, nn::Device device);

}  // namespace mgc
