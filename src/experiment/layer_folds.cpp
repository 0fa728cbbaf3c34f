#include "experiment/layer_folds.h"

#include <cstring>

#include "experiment/ahead.h"
#include "mgc/classifiers/projection.h"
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
  std::vector<float> first(static_cast<size_t>(matrix.width));
  std::vector<float> other = first;
  matrix.read(0, first);
  for (int64_t row = 1; row < matrix.rows(); ++row) {
    matrix.read(row, other);
    if (std::memcmp(first.data(), other.data(), first.size() * sizeof(float)) != 0) return;
  }
  throw InputError("the features of {} are all equal, so there is nothing to learn from.", model);
}

}  // namespace

LayerFolds::LayerFolds(const Job& job, const TrainingPlan& plan, const LabelledFeatures& source,
                       const FeatureSource& features, nn::Device device, fs::path run)
    : experiment_(job.experiment),
      split_(*job.split),
      plan_(plan),
      provenance_(source.provenance),
      dataset_(source.dataset),
      features_(features),
      device_(device),
      run_(std::move(run)),
      copies_(job.robustness->copies(experiment_.head.augment)),
      genres_{dataset_.classes(), dataset_.class_indices()} {
  if (!experiment_.reads_audio() && provenance_.is_from_audio()) {
    experiment_.features = provenance_.settings();
    experiment_.features.precision = job.experiment.features.precision;  // which is the head's
  }
  experiment_.features.layers = features.layer;
  // Named after all that the heads depend on, so that a rerun finds its own and no other's.
  Json inputs{job.inputs,
              features.identity,
              cache_key(experiment_, Stage::head, plan.head().options),
              plan.preparation(),
              dataset_.task(),
              nn::kernel_set(device),
              nn::lowest_precision(device),
              device.is_cpu()};
  for (const Track& track : dataset_.tracks) inputs.push_back({track.id, track.label});
  const fs::path folder = fmt::format("heads/layer-{}-{}", file_name_from(features.layer),
                                      hash_text(inputs.dump()).substr(0, 12));
  for (const Fold& fold : split_) {
    const std::string repeat =
        split_.back().repeat > 1 ? fmt::format("repeat-{}-", fold.repeat) : "";
    folds_.push_back(
        {fold.repeat, fold.number, folder / fmt::format("{}fold-{}", repeat, fold.number)});
    folders_.emplace_back(run_ / folds_.back().folder);
  }
}

Result LayerFolds::describe(const std::vector<dsp::Degradation>& shown) const {
  Result result{Subject{experiment_, provenance_.model, features_.layer}};
  result.head_options = plan_.head().options;
  result.is_standardised = plan_.preparation() == Preparation::standardise;
  result.has_segments = plan_.has_segments();
  result.folds = folds_;
  result.features = provenance_;
  for (const dsp::Degradation& degradation : shown)
    result.spectrograms[degradation.name()] = example_of(degradation);
  return result;
}

std::string LayerFolds::subject() const {
  const bool has_layers = features_.form.kind == FeatureForm::Kind::embeddings;
  return has_layers ? fmt::format("layer {}: ", features_.layer) : "";
}

std::vector<size_t> LayerFolds::folds_without(
    const std::function<bool(const FoldFolder&)>& work) const {
  std::vector<size_t> pending;
  for (size_t fold = 0; fold < split_.size(); ++fold) {
    if (!work(folders_[fold])) pending.push_back(fold);
  }
  return pending;
}

int LayerFolds::folds_at_once(size_t folds, MatrixSize size) const {
  if (plan_.head().cost.large_network) return 1;
  const uint64_t spare = (memory_limit() - plan_.shared_bytes(size)) / 2;
  const uint64_t fitting = spare / std::max<uint64_t>(plan_.bytes_for_fold(size), 1);
  return static_cast<int>(
      std::clamp<uint64_t>(fitting, 1, std::min(folds, static_cast<size_t>(thread_count()))));
}

Features LayerFolds::degraded(const dsp::Degradation& degradation,
                              const std::set<size_t>& tracks) const {
  DegradedFeatures found = features_.degraded(degradation, tracks);
  if (fs::exists(found.example))
    write_file(run_ / example_of(degradation), read_file(found.example, 1'000'000));
  return std::move(found.features);
}

SegmentMatrix LayerFolds::load(const FeatureSource& features, MatrixSize size,
                               bool for_epochs) const {
  plan_.require_memory(size);
  // On the CPU, the rows in bytes take a quarter more memory.
  const MatrixSize with_bytes{device_.is_cpu() ? size.rows * 5 / 4 : size.rows, size.width};
  if (for_epochs && !plan_.trains_from_disk(with_bytes)) return features.load_onto(device_);
  if (!plan_.trains_from_disk(size)) return features.load(plan_.segmenting());
  log_info("{}{} would crowd the memory, so the head reads them from the disk", subject(),
           format_bytes(size.bytes()));
  SegmentMatrix matrix;
  append_on_disk(matrix, features, plan_.segmenting(), run_);
  return matrix;
}

std::unique_ptr<Classifier> LayerFolds::make_head() const {
  return make_classifier(plan_.head(), plan_.preparation(), dataset_.task(), device_);
}

TrainingTask LayerFolds::task_for(size_t fold) const {
  return {.kind = dataset_.task(),
          .seed = Random(experiment_.protocol.seed, fmt::format("fold {}", fold + 1)).next(),
          .checkpoint = folders_[fold].checkpoint()};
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

Result LayerFolds::train() {
  const std::vector<size_t> pending = folds_without(&FoldFolder::finished);
  pending.empty() ? log_info("{}all folds are already trained", subject()) : train_folds(pending);
  return describe(copies_);
}

void LayerFolds::train_folds(const std::vector<size_t>& pending) {
  std::set<size_t> learnt;
  for (const size_t fold : pending) {
    learnt.insert(split_[fold].train.begin(), split_[fold].train.end());
    learnt.insert(split_[fold].validation.begin(), split_[fold].validation.end());
  }
  std::vector<Features> copies;
  copies.reserve(copies_.size());
  for (const dsp::Degradation& copy : copies_) copies.push_back(degraded(copy, learnt));
  const MatrixSize size = features_.size(plan_.segmenting());
  plan_.require_manageable(size);
  SegmentMatrix matrix = load(features_, size, plan_.reads_stored_rows());
  require_variety(matrix, provenance_.model);
  const int at_once = folds_at_once(pending.size(), size);
  if (size.rows <= std::ssize(dataset_.tracks) * experiment_.head.pieces)
    write_projection(run_ / fs::path(folds_[0].folder).parent_path(), matrix, genres_.labels,
                     genres_.names);
  for (const Features& copy : copies) append_on_disk(matrix, *copy, plan_.segmenting(), run_);

  int64_t segments = 0;
  for (size_t track = 0; track + 1 < matrix.offsets.size(); ++track)
    segments += matrix.segments(track);
  log_info("{}training {} on {} segments of width {}{}", subject(),
           count_of(pending.size(), "fold"), segments, matrix.width,
           plan_.head().input.clips ? fmt::format(" and length {}", matrix.window.length) : "");

  constexpr int64_t ticks = 1000;  // in an epoch
  const int64_t most = ticks * (plan_.head().adam ? plan_.head().adam->epochs : 0);
  Progress progress(
      "training", std::ssize(pending) * (most + 1),
      plan_.head().needs_validation ? Progress::Total::upper_bound : Progress::Total::exact);
  const auto train_one = [&](size_t job) {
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
    progress.advance();
  };
  if (!matrix.on_device) return parallel_jobs(std::ssize(pending), at_once, train_one);
  // These mostly wait for each other, so their number does not go by the cores.
  Ahead<void> folds(pending.size(), heads_in_stack, train_one);
  for (size_t job = 0; job < pending.size(); ++job) folds.take(job);
}

void LayerFolds::train_fold(const SegmentMatrix& matrix, size_t index, TrainingTask task) {
  const Stopwatch watch;
  const Fold& fold = split_[index];
  if (!FoldFolder(run_ / folds_[index].folder).finished()) folders_[index].forget_tests();
  FoldClasses merged;
  if (experiment_.head.taxonomy > 0) {
    // Held-out tracks count and copies do not, so that every head gets the same classes.
    set_tracks(task, fold, genres_, 0);
    const Taxonomy taxonomy(matrix, task.without_holding_out(), genres_.names,
                            static_cast<size_t>(experiment_.head.taxonomy));
    merged = {taxonomy.classes(), {}, taxonomy.tree()};
    for (const std::vector<int>& genres : genres_.labels)
      merged.labels.push_back(taxonomy.classes_of(genres));
  }
  const FoldClasses& classes = experiment_.head.taxonomy > 0 ? merged : genres_;
  set_tracks(task, fold, classes, copies_.size());
  const std::unique_ptr<Classifier> head = make_head();
  const TrainingLog log = head->fit(matrix, task);
  folders_[index].write({*head, log, fold, classes, watch.seconds()}, dataset_, matrix);
  if (log.epochs.empty() || std::isnan(log.epochs.back().validation_loss)) return;
  const Epoch& best = log.epochs[log.best_epoch - 1];
  log_info(
      "{}{}fold {}: best epoch {} of {}, validation loss {:.3f}, validation segment accuracy "
      "{:.1f}%",
      subject(), fold.repeat > 1 ? fmt::format("repeat {}, ", fold.repeat) : "", fold.number,
      log.best_epoch, log.epochs.size(), best.validation_loss, 100 * best.validation_accuracy);
}

Result LayerFolds::test_under(const dsp::Degradation& condition) const {
  const std::string file = fmt::format("test-{}.safetensors", degradation_id(condition));
  Result result = describe({condition});
  result.condition = condition.name();
  result.test = file;
  result.snr = condition.snr();
  const std::vector<size_t> pending =
      folds_without([&](const FoldFolder& folder) { return folder.has(file); });
  if (pending.empty()) return result;
  log_info("{}testing under {}", subject(), condition.name());
  std::set<size_t> tested;
  for (const size_t fold : pending)
    tested.insert(split_[fold].test.begin(), split_[fold].test.end());
  const Features features = degraded(condition, tested);
  const SegmentMatrix matrix = load(*features, features->size(plan_.segmenting()), false);
  parallel_jobs(std::ssize(pending), folds_at_once(pending.size(), {matrix.rows(), matrix.width}),
                [&](int64_t job) {
                  const size_t fold = pending[job];
                  folders_[fold].test_again(*make_head(), task_for(fold).shape_for(matrix), matrix,
                                            split_[fold].test, file);
                });
  return result;
}

}  // namespace mgc
