#include "mgc/experiment/cross_validation.h"

#include "experiment/fold_folder.h"
#include "mgc/classifiers/taxonomy.h"
#include "mgc/core/allocation.h"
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
        head_(find_head(settings.head)),
        device_(device),
        genres_{dataset.classes(), dataset.class_indices()} {}

  // Returns the layer's entry of results.json, with no more of its folds than where they lie.
  [[nodiscard]] Json run(const FeatureSet& features, const fs::path& out) const {
    const fs::path base = folder_for(features);
    Json folds = Json::array();
    std::vector<fs::path> folders;
    for (const Fold& fold : split_) {
      const fs::path folder =
          base / fmt::format("{}fold-{}",
                             split_.back().repeat > 1 ? fmt::format("repeat-{}-", fold.repeat) : "",
                             fold.number);
      folds.push_back(
          {{"repeat", fold.repeat}, {"fold", fold.number}, {"folder", folder.string()}});
      folders.push_back(out / folder);
    }
    train_unfinished(features, folders);
    Json entry{{"layer", features.layer},
               {"head", settings_.head.name},
               {"head_options", head_.options},
               {"head_settings", adam_settings(settings_.head)},
               {"precision", nn::name_of(device_.precision)},
               {"split", settings_.split},
               {"seed", settings_.seed},
               {"condition", "clean"},
               {"folds", folds}};
    entry.update(preparation_settings(settings_));
    entry["scale"] =
        settings_.preparation_for(features) == Preparation::standardise ? "standard" : "none";
    return entry;
  }

 private:
  // Named after all that the heads depend on, so that a rerun finds its own and no other's. A
  // setting that is off adds nothing, so a new one renames no folder.
  [[nodiscard]] fs::path folder_for(const FeatureSet& features) const {
    Json inputs{features.identity, settings_.head.name, adam_settings(settings_.head),
                settings_.seed,    MGC_VERSION,         nn::kernel_set(device_),
                device_.is_cpu()};
    if (device_.precision != nn::Precision::exact) inputs.push_back(nn::narrowest_type(device_));
    if (const Json own = preparation_settings(settings_);
        own != preparation_settings(TrainingSettings()))
      inputs.push_back(own);
    if (dataset_.multi_label()) inputs.push_back("multi-label");
    for (const Track& track : dataset_.tracks) inputs.push_back({track.id, track.label});
    for (const Fold& fold : split_) inputs.push_back({fold.train, fold.validation, fold.test});
    return fs::path("heads") /
           fmt::format("layer-{}-{}", features.layer, hash_text(inputs.dump()).substr(0, 12));
  }

  void train_unfinished(const FeatureSet& features, const std::vector<fs::path>& folders) const {
    std::vector<size_t> pending;
    for (size_t fold = 0; fold < split_.size(); ++fold) {
      if (!FoldFolder(folders[fold]).finished()) pending.push_back(fold);
    }
    const std::string subject =
        features.columns.empty() ? fmt::format("layer {}: ", features.layer) : "";
    if (pending.empty()) return log_info("{}all folds are already trained", subject);
    const SegmentMatrix matrix = load_segments(features, settings_.pooling(), [&](MatrixSize size) {
      require_manageable(settings_, split_, size);
      require_memory_for_training(settings_, split_, size);
    });
    log_info("{}training {} on {} segments of width {}", subject, count_of(pending.size(), "fold"),
             matrix.rows(), matrix.width);
    const Preparation preparation = settings_.preparation_for(features);
    const int at_once = folds_at_once(pending.size(), {matrix.rows(), matrix.width});
    Progress progress(
        "training", std::ssize(pending) * (head_.epochs + 1),
        head_.needs_validation ? Progress::Total::upper_bound : Progress::Total::exact);
    parallel_jobs(std::ssize(pending), at_once, [&](int64_t job) {
      const TrainingTask task{
          .multi_label = dataset_.multi_label(),
          .seed = Random(settings_.seed, fmt::format("fold {}", pending[job] + 1)).next(),
          .threads = thread_count() / at_once,
          .on_epoch = [&] { progress.advance(); }};
      const size_t epochs = train_fold(matrix, split_[pending[job]], task,
                                       *make_classifier(head_, preparation, device_),
                                       FoldFolder(folders[pending[job]]));
      progress.drop(head_.epochs - static_cast<int64_t>(epochs));
      if (job + 1 < std::ssize(pending)) progress.advance();
    });
  }

  [[nodiscard]] int folds_at_once(size_t folds, MatrixSize size) const {
    if (!device_.is_cpu() && head_.uses_device) return 1;  // each would have its own copy there
    const uint64_t spare = (memory_limit() - size.bytes()) / 2;
    const uint64_t fitting = spare / std::max<uint64_t>(bytes_for_fold(settings_, split_, size), 1);
    return static_cast<int>(
        std::clamp<uint64_t>(fitting, 1, std::min(folds, static_cast<size_t>(thread_count()))));
  }

  static void set_tracks(TrainingTask& task, const Fold& fold, const FoldClasses& classes) {
    for (const auto& [from, to] :
         {std::pair{&fold.train, &task.train}, {&fold.validation, &task.validation}}) {
      to->clear();
      for (const size_t track : *from) to->push_back({track, classes.labels[track]});
    }
    task.validation_is_held_out = fold.validation_is_held_out;
    task.classes = static_cast<int>(classes.names.size());
  }

  // Held-out tracks count, so that every head gets the same classes.
  [[nodiscard]] FoldClasses merge_genres(const SegmentMatrix& matrix,
                                         const TrainingTask& task) const {
    const Taxonomy taxonomy(matrix, task.without_holding_out(), genres_.names,
                            static_cast<size_t>(settings_.taxonomy));
    FoldClasses merged{taxonomy.classes(), {}, taxonomy.to_json()};
    for (const std::vector<int>& genres : genres_.labels)
      merged.labels.push_back(taxonomy.classes_of(genres));
    return merged;
  }

  // Returns the number of epochs.
  [[nodiscard]] size_t train_fold(const SegmentMatrix& matrix, const Fold& fold, TrainingTask task,
                                  Classifier& head, const FoldFolder& folder) const {
    const Stopwatch watch;
    set_tracks(task, fold, genres_);
    FoldClasses merged;
    if (settings_.taxonomy > 0) {
      merged = merge_genres(matrix, task);
      set_tracks(task, fold, merged);
    }
    const FoldClasses& classes = settings_.taxonomy > 0 ? merged : genres_;
    const TrainingLog log = head.fit(matrix, task);
    folder.write({head, log, fold, classes, watch.seconds()}, dataset_, matrix);
    if (head_.needs_validation && !log.epochs.empty()) {
      const Epoch& best = log.epochs[log.best_epoch - 1];
      log_info(
          "{}fold {}: best epoch {} of {}, validation loss {:.3f}, validation segment accuracy "
          "{:.1f}%",
          fold.repeat > 1 ? fmt::format("repeat {}, ", fold.repeat) : "", fold.number,
          log.best_epoch, log.epochs.size(), best.validation_loss, 100 * best.validation_accuracy);
    }
    return log.epochs.size();
  }

  const Dataset& dataset_;
  const Split& split_;
  const TrainingSettings& settings_;
  Head head_;
  nn::Device device_;
  FoldClasses genres_;
};

// Training and `aggregate` both score from the stored probabilities, so they cannot disagree.
void add_stored_entry(Results& results, Json entry, const fs::path& run) {
  Json& folds = entry.at("folds");
  if (!folds.is_array() || folds.empty())
    throw InputError("{} has an entry with no folds.", (run / "results.json").string());
  std::vector outcomes(folds.size(), FoldOutcome({}, false, 0, 0));
  parallel_for(std::ssize(outcomes), [&](int64_t index) {
    Json& fold = folds[static_cast<size_t>(index)];
    StoredFold stored = FoldFolder(run / fold.at("folder").get<std::string>())
                            .read(fold.at("repeat"), fold.at("fold"));
    fold.update(stored.summary);
    outcomes[index] = std::move(stored.outcome);
  });
  results.add(entry,
              {std::move(outcomes), entry.at("layer"), entry.value("pool", "none") == "none"});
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
    Json entry = validation.run(features, out);
    entry["model"] = source.model;
    add_stored_entry(results, std::move(entry), out);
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
