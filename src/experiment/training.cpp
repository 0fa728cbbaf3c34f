#include "mgc/experiment/training.h"

namespace mgc {

Pool TrainingSettings::pooling() const {
  return pool == "mean" ? Pool::mean : pool == "meanstd" ? Pool::meanstd : Pool::none;
}

Preparation TrainingSettings::preparation_for(const FeatureSet& features) const {
  const bool raw =
      find_head(head).prefers_raw_frames && features.columns.empty() && pooling() == Pool::none;
  if (scale == "standard" || (scale == "auto" && !raw)) return Preparation::standardise;
  return raw ? Preparation::none : Preparation::fill;
}

Json preparation_settings(const TrainingSettings& settings) {
  return {{"pool", settings.pool}, {"scale", settings.scale}, {"taxonomy", settings.taxonomy}};
}

void require_valid(const TrainingSettings& settings) {
  find_head(settings.head);
  require_split_name(settings.split);
  if (settings.taxonomy == 1)
    throw InputError("--taxonomy must leave at least 2 classes, or be 0.");
}

Split draw_split(const Dataset& dataset, const TrainingSettings& settings) {
  if (const size_t genres = dataset.classes().size();
      static_cast<size_t>(settings.taxonomy) > genres)
    throw InputError("--taxonomy asks for {} classes, and there are only {} genres.",
                     settings.taxonomy, genres);
  return make_split(dataset, settings.split, settings.seed,
                    find_head(settings.head).needs_validation);
}

void require_manageable(const TrainingSettings& settings, const Split& split, MatrixSize size) {
  const Fold& fold = split.front();
  const int64_t tracks =
      std::ssize(fold.train) + std::ssize(fold.validation) + std::ssize(fold.test);
  const MatrixSize training{size.rows * std::ssize(fold.train) / tracks, size.width};
  if (find_head(settings.head).copes_with(training)) return;
  throw InputError("the head {} cannot cope with {} training rows of width {}. {}{}",
                   settings.head.name, training.rows, training.width,
                   size.rows > tracks
                       ? "Give --pool mean or --pool meanstd, which leave one row for each track."
                       : "Use logreg or mlp.",
                   settings.head.name.find("svm") != std::string::npos
                       ? " An SVM can also learn from a sample, as in svm:rows=10000."
                       : "");
}

}  // namespace mgc
