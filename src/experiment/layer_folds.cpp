#include "experiment/layer_folds.h"

#include <cstring>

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

fs::path example_of(const dsp::Degradation& degradation) {
  return fs::path("spectrograms") / (degradation_id(degradation) + ".safetensors");
}

// Bit for bit, since a table's empty cell is NaN.
void require_variety(const SegmentMatrix& matrix, const std::string& model) {
  const float* first = matrix.values.get();
  const auto bytes = static_cast<size_t>(matrix.width) * sizeof(float);
  for (int64_t row = 1; row < matrix.rows(); ++row) {
    if (std::memcmp(first, first + row * matrix.width, bytes) != 0) return;
  }
  throw InputError("the features of {} are all equal, so there is nothing to learn from.", model);
}

}  // namespace

LayerFolds::LayerFolds(const Inputs& inputs)
    : in_(inputs),
      dataset_(inputs.source.dataset),
      plan_(inputs.settings, inputs.features.form, dataset_, inputs.split),
      copies_(inputs.robustness.copies(inputs.settings.augment)),
      genres_{dataset_.classes(), dataset_.class_indices()},
      folder_(name_folder()) {}

// After all that the heads depend on, so that a rerun finds its own and no other's. A setting that
// is off adds nothing, so a new one renames no folder.
fs::path LayerFolds::name_folder() const {
  const TrainingSettings& settings = in_.settings;
  Json inputs{
      in_.features.identity, settings.head.name, without_unused(adam_settings(settings.head)),
      settings.seed,         MGC_VERSION,        nn::kernel_set(in_.device),
      in_.device.is_cpu()};
  if (in_.device.precision != nn::Precision::exact)
    inputs.push_back(nn::narrowest_type(in_.device));
  if (const Json own = preparation_settings(settings); !without_unused(own).empty())
    inputs.push_back(own);
  if (settings.pieces > 1) inputs.push_back({"pieces", settings.pieces});
  if (plan_.head().revision > 0) inputs.push_back({"revision", plan_.head().revision});
  if (in_.features.layer == "external" && plan_.head().prefers_raw_frames)
    inputs.push_back(plan_.preparation());
  if (dataset_.multi_label()) inputs.push_back("multi-label");
  for (const dsp::Degradation& copy : copies_) inputs.push_back(copy.recipe());
  for (const Track& track : dataset_.tracks) inputs.push_back({track.id, track.label});
  for (const Fold& fold : in_.split) inputs.push_back({fold.train, fold.validation, fold.test});
  return fs::path("heads") / fmt::format("layer-{}-{}", file_name_from(in_.features.layer),
                                         hash_text(inputs.dump()).substr(0, 12));
}

fs::path LayerFolds::path_of(const Fold& fold) const {
  const bool repeats = in_.split.back().repeat > 1;
  return folder_ / fmt::format("{}fold-{}", repeats ? fmt::format("repeat-{}-", fold.repeat) : "",
                               fold.number);
}

FoldFolder LayerFolds::folder_of(size_t fold) const {
  return FoldFolder(in_.run / path_of(in_.split[fold]));
}

Json LayerFolds::describe(const std::vector<dsp::Degradation>& shown) const {
  const TrainingSettings& settings = in_.settings;
  Json entry{{"model", in_.source.model},
             {"layer", in_.features.layer},
             {"head", settings.head.name},
             {"head_options", plan_.head().options},
             {"head_settings", adam_settings(settings.head)},
             {"precision", nn::name_of(in_.device.precision)},
             {"split", settings.split},
             {"seed", settings.seed},
             {"augment", augment_name(settings.augment)},
             {"condition", "clean"}};
  for (const Fold& fold : in_.split) {
    entry["folds"].push_back(
        {{"repeat", fold.repeat}, {"fold", fold.number}, {"folder", path_of(fold).string()}});
  }
  entry["has_segments"] = plan_.has_segments();
  entry.update(further_settings(settings));
  entry.update(preparation_settings(settings));
  entry["scale"] = plan_.preparation() == Preparation::standardise ? "standard" : "none";
  for (const dsp::Degradation& degradation : shown)
    entry["spectrograms"][degradation.name()] = example_of(degradation).string();
  return entry;
}

std::string LayerFolds::subject() const {
  const bool has_layers = in_.features.form.kind == FeatureForm::Kind::embeddings;
  return has_layers ? fmt::format("layer {}: ", in_.features.layer) : "";
}

std::vector<size_t> LayerFolds::folds_without(
    const std::function<bool(const FoldFolder&)>& work) const {
  std::vector<size_t> pending;
  for (size_t fold = 0; fold < in_.split.size(); ++fold) {
    if (!work(folder_of(fold))) pending.push_back(fold);
  }
  return pending;
}

int LayerFolds::folds_at_once(size_t folds, MatrixSize size) const {
  if (plan_.head().clips) return 1;
  const uint64_t spare = (memory_limit() - size.bytes()) / 2;
  const uint64_t fitting = spare / std::max<uint64_t>(plan_.bytes_for_fold(size), 1);
  return static_cast<int>(
      std::clamp<uint64_t>(fitting, 1, std::min(folds, static_cast<size_t>(thread_count()))));
}

FeatureSet LayerFolds::degraded(const dsp::Degradation& degradation,
                                const std::set<size_t>& tracks) const {
  DegradedFeatures found = open_degraded(in_.source, in_.features, degradation, tracks);
  if (fs::exists(found.example))
    write_file(in_.run / example_of(degradation), read_file(found.example, 1'000'000));
  return std::move(found.features);
}

std::unique_ptr<Classifier> LayerFolds::make_head() const {
  return make_classifier(plan_.head(), plan_.preparation(), dataset_.multi_label(), in_.device);
}

TrainingTask LayerFolds::task_for(size_t fold) const {
  return {.multi_label = dataset_.multi_label(),
          .seed = Random(in_.settings.seed, fmt::format("fold {}", fold + 1)).next(),
          .checkpoint = folder_of(fold).checkpoint()};
}

// A copy takes its original's role, and a test track's copies take none.
void LayerFolds::set_tracks(TrainingTask& task, const Fold& fold, const FoldClasses& classes,
                            size_t copies) const {
  for (const auto& [from, to] :
       {std::pair{&fold.train, &task.train}, {&fold.validation, &task.validation}}) {
    to->clear();
    for (size_t copy = 0; copy <= copies; ++copy) {
      for (const size_t track : *from)
        to->push_back({copy * dataset_.tracks.size() + track, classes.labels[track]});
    }
  }
  task.validation_is_held_out = fold.validation_is_held_out;
  task.classes = static_cast<int>(classes.names.size());
}

Json LayerFolds::train() const {
  const std::vector<size_t> pending = folds_without(&FoldFolder::finished);
  pending.empty() ? log_info("{}all folds are already trained", subject()) : train_folds(pending);
  return describe(copies_);
}

void LayerFolds::train_folds(const std::vector<size_t>& pending) const {
  std::set<size_t> learnt;
  for (const size_t fold : pending) {
    learnt.insert(in_.split[fold].train.begin(), in_.split[fold].train.end());
    learnt.insert(in_.split[fold].validation.begin(), in_.split[fold].validation.end());
  }
  std::vector<FeatureSet> copies;
  copies.reserve(copies_.size());
  for (const dsp::Degradation& copy : copies_) copies.push_back(degraded(copy, learnt));
  SegmentMatrix matrix = load_segments(in_.features, plan_.segmenting(), [&](MatrixSize size) {
    plan_.require_manageable(size);
    plan_.require_memory(size);
  });
  require_variety(matrix, in_.source.model);
  const int at_once = folds_at_once(pending.size(), {matrix.rows(), matrix.width});
  add_copies(matrix, copies, plan_.segmenting(), in_.run);
  int64_t segments = 0;
  for (size_t track = 0; track + 1 < matrix.offsets.size(); ++track)
    segments += matrix.segments(track);
  log_info("{}training {} on {} segments of width {}{}", subject(),
           count_of(pending.size(), "fold"), segments, matrix.width,
           plan_.head().clips ? fmt::format(" and length {}", matrix.window.length) : "");

  constexpr int64_t ticks = 1000;  // in an epoch
  const int64_t most = ticks * (plan_.head().adam ? plan_.head().adam->epochs : 0);
  Progress progress(
      "training", std::ssize(pending) * (most + 1),
      plan_.head().needs_validation ? Progress::Total::upper_bound : Progress::Total::exact);
  parallel_jobs(std::ssize(pending), at_once, [&](int64_t job) {
    TrainingTask task = task_for(pending[job]);
    task.threads = thread_count() / at_once;
    std::optional<int64_t> shown;
    task.on_progress = [&](double epochs) {
      const auto now = static_cast<int64_t>(epochs * ticks);
      // What a checkpoint has spared says nothing of the time that is left.
      shown ? progress.advance(now - *shown) : progress.drop(now);
      shown = now;
    };
    train_fold(matrix, pending[job], task);
    progress.drop(most - shown.value_or(0));
    if (job + 1 < std::ssize(pending)) progress.advance();
  });
}

void LayerFolds::train_fold(const SegmentMatrix& matrix, size_t index, TrainingTask task) const {
  const Stopwatch watch;
  const Fold& fold = in_.split[index];
  if (!folder_of(index).finished()) folder_of(index).forget_tests();
  FoldClasses merged;
  if (in_.settings.taxonomy > 0) {
    // Held-out tracks count and copies do not, so that every head gets the same classes.
    set_tracks(task, fold, genres_, 0);
    const Taxonomy taxonomy(matrix, task.without_holding_out(), genres_.names,
                            static_cast<size_t>(in_.settings.taxonomy));
    merged = {taxonomy.classes(), {}, taxonomy.to_json()};
    for (const std::vector<int>& genres : genres_.labels)
      merged.labels.push_back(taxonomy.classes_of(genres));
  }
  const FoldClasses& classes = in_.settings.taxonomy > 0 ? merged : genres_;
  set_tracks(task, fold, classes, copies_.size());
  const std::unique_ptr<Classifier> head = make_head();
  const TrainingLog log = head->fit(matrix, task);
  folder_of(index).write({*head, log, fold, classes, watch.seconds()}, dataset_, matrix);
  if (log.epochs.empty() || std::isnan(log.epochs.back().validation_loss)) return;
  const Epoch& best = log.epochs[log.best_epoch - 1];
  log_info(
      "{}fold {}: best epoch {} of {}, validation loss {:.3f}, validation segment accuracy {:.1f}%",
      fold.repeat > 1 ? fmt::format("repeat {}, ", fold.repeat) : "", fold.number, log.best_epoch,
      log.epochs.size(), best.validation_loss, 100 * best.validation_accuracy);
}

Json LayerFolds::test_under(const dsp::Degradation& condition) const {
  const std::string file = fmt::format("test-{}.safetensors", degradation_id(condition));
  Json entry = describe({condition});
  entry.update({{"condition", condition.name()}, {"test", file}});
  if (const std::optional<double> snr = condition.snr()) entry["snr"] = *snr;
  const std::vector<size_t> pending =
      folds_without([&](const FoldFolder& folder) { return folder.has(file); });
  if (pending.empty()) return entry;
  log_info("{}testing under {}", subject(), condition.name());
  std::set<size_t> tested;
  for (const size_t fold : pending)
    tested.insert(in_.split[fold].test.begin(), in_.split[fold].test.end());
  const SegmentMatrix matrix = load_segments(degraded(condition, tested), plan_.segmenting(),
                                             [&](MatrixSize size) { plan_.require_memory(size); });
  parallel_jobs(std::ssize(pending), folds_at_once(pending.size(), {matrix.rows(), matrix.width}),
                [&](int64_t job) {
                  const size_t fold = pending[job];
                  folder_of(fold).test_again(*make_head(), task_for(fold).shape_for(matrix), matrix,
                                             in_.split[fold].test, file);
                });
  return entry;
}

}  // namespace mgc
