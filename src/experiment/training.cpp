#include "mgc/experiment/training.h"

#include "mgc/core/allocation.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

// The share of `size` that this many of a fold's tracks have.
MatrixSize share_of(MatrixSize size, size_t tracks, const Fold& fold) {
  const size_t all = fold.train.size() + fold.validation.size() + fold.test.size();
  return {size.rows * static_cast<int64_t>(tracks) / static_cast<int64_t>(all), size.width};
}

}  // namespace

Pool TrainingSettings::pooling() const {
  return pool == "mean" ? Pool::mean : pool == "meanstd" ? Pool::meanstd : Pool::none;
}

Preparation TrainingSettings::preparation_for(const FeatureSet& features) const {
  const bool raw =
      find_head(head).prefers_raw_frames && features.columns.empty() && pooling() == Pool::none;
  if (scale == "standard" || (scale == "auto" && !raw)) return Preparation::standardise;
  return raw ? Preparation::none : Preparation::fill;
}

Json adam_settings(const HeadSettings& head) {
  Json settings{{"epochs", head.epochs},
                {"patience", head.patience},
                {"batch_size", head.batch_size},
                {"dropout", head.dropout},
                {"learning_rate", head.learning_rate},
                {"double_softmax", head.double_softmax},
                {"test_in_training_mode", head.test_in_training_mode}};
  if (find_head(head).epochs == 0) std::fill(settings.begin(), settings.end(), nullptr);
  return settings;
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
  if (dataset.multi_label() && settings.head.double_softmax)
    throw InputError("--double-softmax cannot go with --multi-label, which has no softmax.");
  return make_split(dataset, settings.split, settings.seed,
                    find_head(settings.head).needs_validation);
}

void require_manageable(const TrainingSettings& settings, const Split& split, MatrixSize size) {
  const Fold& fold = split.front();
  const MatrixSize training = share_of(size, fold.train.size(), fold);
  if (find_head(settings.head).copes_with(training)) return;
  throw InputError("the head {} cannot cope with {} training rows of width {}. {}{}",
                   settings.head.name, training.rows, training.width,
                   training.rows > std::ssize(fold.train)
                       ? "Give --pool mean or --pool meanstd, which leave one row for each track."
                       : "Use logreg or mlp.",
                   settings.head.name.find("svm") != std::string::npos
                       ? " An SVM can also learn from a sample, as in svm:rows=10000."
                       : "");
}

uint64_t bytes_for_fold(const TrainingSettings& settings, const Split& split, MatrixSize size) {
  const Head head = find_head(settings.head);
  // Pooled and named features are scaled even so, but they are small.
  if (head.prefers_raw_frames && settings.scale != "standard") return 0;
  const Fold& fold = split.front();
  const uint64_t bytes =
      share_of(size, fold.train.size() + (head.needs_validation ? fold.validation.size() : 0), fold)
          .bytes();
  return (1 + head.copies) * bytes;
}

void require_memory_for_training(const TrainingSettings& settings, const Split& split,
                                 MatrixSize size) {
  const uint64_t bytes = size.bytes() + bytes_for_fold(settings, split, size);
  if (bytes > memory_limit()) {
    throw NoRoom(
        "training holds one layer in memory: that takes {}, and this process may use {}. Use "
        "--pool, fewer tracks or more memory.",
        format_bytes(bytes), format_bytes(memory_limit()));
  }
}

}  // namespace mgc
