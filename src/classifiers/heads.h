#pragma once

#include "mgc/classifiers/classifier.h"

namespace mgc {

/// Reads the `key=value` parts of a head's name. Each call notes the value that it returns.
class HeadOptions {
 public:
  /// `text` is what follows the first colon of `settings.name`.
  HeadOptions(const HeadSettings& settings, std::string text)
      : settings_(settings), text_(std::move(text)) {}

  [[nodiscard]] const HeadSettings& settings() const { return settings_; }

  double number(const std::string& key, double fallback, double least, double most);
  int whole(const std::string& key, int fallback, int least, int most);
  /// The first choice is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices);
  /// Such as 256x128.
  std::vector<int64_t> widths(const std::string& key, const std::string& fallback);
  /// For a head whose options are not of this form.
  std::string take_text() { return std::exchange(text_, ""); }

  /// The resolved options. It is an error if any was given that the head did not ask for.
  [[nodiscard]] Json finish() const;

 private:
  [[nodiscard]] std::map<std::string, std::string> given() const;
  [[nodiscard]] std::string text_of(const std::string& key, const std::string& fallback) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& expected) const;

  const HeadSettings& settings_;
  std::string text_;
  Json resolved_ = Json::object();
};

// A new head is one such function, and one line in classifier.cpp.
Head mlp_head(HeadOptions& options);
Head paper_mlp_head(HeadOptions& options);
Head logreg_head(HeadOptions& options);
Head knn_head(HeadOptions& options);
Head svm_head(HeadOptions& options);
Head naive_bayes_head(HeadOptions& options);
Head tree_head(HeadOptions& options);
Head forest_head(HeadOptions& options);
Head xgboost_head(HeadOptions& options);
Head ensemble_head(HeadOptions& options);

/// `head` for a single-label task, or else one of it for each class.
std::unique_ptr<Classifier> make_one_against_rest(const Head& head, nn::Device device);
std::unique_ptr<Classifier> with_scaler(std::unique_ptr<Classifier> classifier, bool standardise,
                                        bool needs_validation);

/// Adds the state of a part to that of the whole, under a prefix.
void add_state(StoredTensors& whole, const std::string& prefix, StoredTensors&& part);

}  // namespace mgc
