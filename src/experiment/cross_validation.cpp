#include "mgc/experiment/cross_validation.h"

#include "experiment/fold_folder.h"
#include "mgc/core/hash.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/progress.h"
#include "mgc/core/random.h"
#include "mgc/core/text.h"

namespace mgc {
namespace {

class CrossValidation {
 public:
  CrossValidation(const Dataset& dataset, const Split& split, const TrainingSettings& settings,
                  nn::Device device)
      : dataset_(dataset),
        split_(split),
        settings_(settings),
        device_(device),
        labels_(dataset.class_indices()) {}

  // Named after all that the heads depend on, so that a rerun finds its own and no other's.
  [[nodiscard]] fs::path folder_for(const FeatureSet& features) const {
    Json inputs{features.identity, settings_.head.name,     to_json(settings_.head), settings_.seed,
                MGC_VERSION,       nn::kernel_set(device_), device_.is_cpu()};
    if (device_.precision != nn::Precision::exact) inputs.push_back(nn::narrowest_type(device_));
    for (const Track& track : dataset_.tracks) inputs.push_back({track.id, track.label});
    for (const Fold& fold : split_) inputs.push_back({fold.train, fold.validation, fold.test});
    return fs::path("heads") /
           fmt::format("layer-{}-{}", features.layer, hash_text(inputs.dump()).substr(0, 12));
  }

  // Returns the `folds` of the layer's entry.
  [[nodiscard]] Json run(const FeatureSet& features, const fs::path& out) const {
    const fs::path base = folder_for(features);
    const auto name = [&](size_t fold) { return base / fmt::format("fold-{}", fold + 1); };
    std::vector<size_t> pending;
    for (size_t fold = 0; fold < split_.size(); ++fold) {
      if (!FoldFolder(out / name(fold)).finished()) pending.push_back(fold);
    }
    if (pending.empty()) {
      log_info("layer {}: all folds are already trained", features.layer);
    } else {
      const SegmentMatrix matrix = load_segments(features);
      log_info("layer {}: training {} on {} segments of width {}", features.layer,
               count_of(pending.size(), "fold"), matrix.offsets.back(), matrix.width);
      Progress progress("training", std::ssize(pending) * settings_.head.epochs,
                        Progress::Total::upper_bound);
      // On a GPU each fold holds its own copy of the features, so they take turns.
      parallel_jobs(std::ssize(pending), device_.is_cpu() ? thread_count() : 1, [&](int64_t job) {
        train_fold(matrix, pending[job], FoldFolder(out / name(pending[job])), progress);
      });
    }
    Json folds = Json::array();
    for (size_t fold = 0; fold < split_.size(); ++fold) {
      Json summary = FoldFolder(out / name(fold)).summary();
      summary.update({{"repeat", 1}, {"fold", fold + 1}, {"folder", name(fold).string()}});
      folds.push_back(std::move(summary));
    }
    return folds;
  }

 private:
  [[nodiscard]] std::vector<LabelledTrack> labelled(const std::vector<size_t>& tracks) const {
    std::vector<LabelledTrack> all;
    all.reserve(tracks.size());
    for (const size_t track : tracks) all.push_back({track, labels_[track]});
    return all;
  }

  void train_fold(const SegmentMatrix& matrix, size_t index, const FoldFolder& folder,
                  Progress& progress) const {
    const Fold& fold = split_[index];
    const TrainingTask task{labelled(fold.train), labelled(fold.validation),
                            static_cast<int>(dataset_.classes().size()),
                            Random(settings_.seed, fmt::format("fold {}", index + 1)).next(),
                            [&] { progress.advance(); }};
    const std::unique_ptr<Classifier> head = make_classifier(settings_.head, device_);
    const TrainingLog log = head->fit(matrix, task);
    folder.write(*head, log, dataset_, fold, matrix);
    progress.drop(settings_.head.epochs - std::ssize(log.epochs));
    const Epoch& best = log.epochs[log.best_epoch - 1];
    log_info(
        "fold {}: best epoch {} of {}, validation loss {:.3f}, validation segment accuracy {:.1f}%",
        index + 1, log.best_epoch, log.epochs.size(), best.validation_loss,
        100 * best.validation_accuracy);
  }

  const Dataset& dataset_;
  const Split& split_;
  const TrainingSettings& settings_;
  nn::Device device_;
  std::vector<int> labels_;
};

// Training and `aggregate` both score from the stored probabilities, so they cannot disagree.
void add_stored_entry(Results& results, const Json& entry, const fs::path& run) {
  const auto classes = entry.at("classes").get<std::vector<std::string>>();
  Evaluation evaluation(classes, entry.at("layer"));
  for (const Json& fold : entry.at("folds")) {
    FoldFolder(run / fold.at("folder").get<std::string>())
        .add_test_tracks(evaluation, classes.size(), fold.at("fold"));
  }
  results.add(entry, evaluation);
}

}  // namespace

Results cross_validate(const FeatureSource& source, const Split& split,
                       const TrainingSettings& settings, nn::Device device, const Json& config,
                       const fs::path& out) {
  const Stopwatch watch;
  prepare_output_folder(out);
  Results results({{"config", config},
                   {"environment", describe_environment(device)},
                   {"dataset", describe_dataset(source.dataset)},
                   {"features", source.provenance}},
                  all_rules());
  const CrossValidation validation(source.dataset, split, settings, device);
  for (const FeatureSet& features : source.layers) {
    const Json folds = validation.run(features, out);
    add_stored_entry(results,
                     {{"model", source.model},
                      {"layer", features.layer},
                      {"head", settings.head.name},
                      {"head_settings", to_json(settings.head)},
                      {"precision", nn::name_of(device.precision)},
                      {"split", settings.split},
                      {"seed", settings.seed},
                      {"condition", "clean"},
                      {"classes", source.dataset.classes()},
                      {"folds", folds}},
                     out);
  }
  results.set_timing("train_seconds", watch.seconds());
  return results;
}

Results aggregate_run(const fs::path& run, const std::vector<Rule>& rules) {
  const Json stored = read_results(run);
  if (!fs::exists(run / "heads")) {
    throw InputError(
        "{} holds votes but no segment probabilities. Give the run or the CSV that it came from.",
        run.string());
  }
  Results results(stored, rules);
  interpret_json((run / "results.json").string(), [&] {
    for (const Json& entry : stored.at("results")) add_stored_entry(results, entry, run);
  });
  return results;
}

Results aggregate_segments(const fs::path& csv, const std::vector<Rule>& rules) {
  Results results(
      {{"config", {{"segments", csv.string()}}}, {"environment", {{"mgc", MGC_VERSION}}}}, rules);
  results.add({{"model", csv.string()},
               {"head", nullptr},
               {"split", nullptr},
               {"seed", nullptr},
               {"condition", "clean"}},
              read_segments_csv(csv));
  return results;
}

}  // namespace mgc
