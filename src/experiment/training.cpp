#include "mgc/experiment/training.h"
#include "mgc/core/allocation.h"
#include "mgc/core/text.h"
#include "mgc/io/named_options.h"

namespace mgc {

using Kind = FeatureForm::Kind;

Segmenting segmenting_for(const HeadSettings& settings, const Head& head, const FeatureForm& form) {
  Segmenting segmenting{pool_named(settings.pool), settings.pieces, {}, head.input.whole_tracks};
  if (head.input.clips) {
    const double rows = head.input.clips->seconds * form.rows_per_second +
                        static_cast<double>(head.input.clips->rows);
    segmenting.window = {std::max(1LL, std::llround(rows)),
                         std::max(1LL, std::llround(rows * (1 - head.input.clips->overlap)))};
  }
  return segmenting;
}

TrainingPlan::TrainingPlan(const HeadSettings& settings, Head head, const FeatureForm& form,
                           const Dataset& dataset, const Split& split, nn::Device device)
    : settings_(settings),
      form_(form),
      dataset_(dataset),
      fold_(split.front()),
      head_(std::move(head)),
      device_(device),
      copies_(std::ssize(
          dsp::Degradation::parse_list(settings.augment, dsp::Degradation::Use::training))),
      segmenting_(segmenting_for(settings, head_, form)) {
  require_suitable(form);
  const bool raw = head_.input.prefers_raw_frames && form.kind == Kind::embeddings &&
                   segmenting_.pool == Pool::none && form.parts.size() <= 1;
  const bool as_in_the_paper =
      raw && (!form.is_from_elsewhere || NamedOptions("head", settings.name).kind() == "paper-mlp");
  preparation_ = settings.scale == "standard" || (settings.scale == "auto" && !as_in_the_paper)
                     ? Preparation::standardise
                 : raw ? Preparation::none
                       : Preparation::fill;
}

void TrainingPlan::require_suitable(const FeatureForm& form) const {
  const std::string& name = settings_.name;
  const auto differ = [](const auto& first, const auto& second) {
    return first.width != second.width;
  };
  if (head_.input.parts != HeadInput::Parts::any && form.parts.size() < 2)
    throw InputError(
        "the head {} combines features. Give it several layers, as in --layers 2+5+8, or --fuse.",
        name);
  if (head_.input.parts == HeadInput::Parts::several_of_one_width &&
      std::ranges::adjacent_find(form.parts, differ) != form.parts.end())
    throw InputError("the head {} adds up its features, and these differ in width.", name);
  if (head_.input.clips && form.parts.size() > 1)
    throw InputError(
        "the head {} reads one layer of one model, so it cannot go with --fuse or joined layers.",
        name);
  if (head_.input.clips && head_.input.clips->of == Kind::embeddings) {
    if (!form.origin || settings_.scale == "standard")
      throw InputError(
          "the head {} needs the unscaled frames of an encoder that mgc runs natively.", name);
  } else if (head_.input.clips && head_.input.clips->of != form.kind) {
    throw InputError(
        "the head {} needs --model {}.", name,
        head_.input.clips->of == Kind::waveform ? "waveform" : "logmel or --model stft");
  }
  if (head_.input.clips && segmenting_.pool != Pool::none)
    throw InputError("the head {} reads clips, so it cannot go with --pool.", name);
  if (form.kind == Kind::table && segmenting_.pool != Pool::none)
    throw InputError(
        "--pool reduces a track's segments, and each row of a table is a track already.");
  if (form.kind != Kind::waveform) return;
  if (!head_.input.clips) {
    throw InputError(
        "the head {} would see single samples of the waveform. Choose a network for it, such as "
        "--head dieleman-cnn.",
        name);
  }
  if (settings_.taxonomy > 0)
    throw InputError(
        "--taxonomy compares the genres' mean features, and a waveform's mean says nothing.");
}

MatrixSize TrainingPlan::loaded(int64_t stored_rows) const {
  MatrixSize stored{stored_rows, 0};
  for (const FeatureForm::Part& part : form_.parts) stored.width += part.width;
  return segmenting_.loaded(stored, dataset_.tracks.size());
}

bool TrainingPlan::has_segments() const {
  return !head_.input.whole_tracks && (segmenting_.pool == Pool::none || segmenting_.pieces > 1);
}

bool TrainingPlan::reads_stored_rows() const {
  return head_.cost.reads_batches && preparation_ == Preparation::none && copies_ == 0 &&
         segmenting_.pool == Pool::none && !head_.input.clips && !head_.input.whole_tracks &&
         settings_.taxonomy == 0;
}

// The rows that this many of a fold's tracks have, with their copies.
MatrixSize TrainingPlan::share_of(MatrixSize size, size_t tracks) const {
  return {(1 + copies_) * size.rows * static_cast<int64_t>(tracks) / std::ssize(dataset_.tracks),
          size.width};
}

uint64_t TrainingPlan::network_bytes(int64_t width) const {
  if (!head_.cost.large_network) return 0;
  try {
    const HeadShape shape{{segmenting_.window.length, width},
                          static_cast<int>(dataset_.classes().size()),
                          dataset_.task(),
                          0,
                          form_};
    if (!network_bytes_) network_bytes_ = head_.cost.large_network(shape);
    return *network_bytes_;
  } catch (const InputError& error) {
    if (head_.input.clips->of == Kind::embeddings) throw;
    throw InputError(
        "clips of {} s are too small for the head {}: {}. Give it a longer clip, or the model a "
        "finer resolution.",
        head_.input.clips->seconds, settings_.name, error.what());
  }
}

void TrainingPlan::require_manageable(MatrixSize size) const {
  static_cast<void>(network_bytes(size.width));
  const MatrixSize training = share_of(size, fold_.train.size());
  if (head_.cost.copes_with(training)) return;
  throw InputError("the head {} cannot cope with {} training rows of width {}. {}{}",
                   settings_.name, training.rows, training.width,
                   training.rows > (1 + copies_) * std::ssize(fold_.train)
                       ? "Give --pool mean or --pool meanstd, which leave one row for each track."
                       : "Use logreg or mlp.",
                   settings_.name.contains("svm")
                       ? " An SVM can also learn from a sample, as in svm:rows=10000."
                       : "");
}

bool TrainingPlan::trains_from_disk(MatrixSize size) const {
  return head_.cost.reads_batches && form_.kind != Kind::table &&
         size.bytes() + bytes_beside_features(size) > memory_limit() / 4 * 3;
}

uint64_t TrainingPlan::bytes_for_fold(MatrixSize size) const {
  return trains_from_disk(size) ? network_bytes(size.width) : bytes_beside_features(size);
}

uint64_t TrainingPlan::bytes_beside_features(MatrixSize size) const {
  if (head_.cost.large_network) return network_bytes(size.width);
  // With copies, a network's rows are scaled as they are read.
  if (head_.cost.reads_batches && (preparation_ == Preparation::none || copies_ > 0)) return 0;
  const size_t tracks = fold_.train.size() + (head_.needs_validation ? fold_.validation.size() : 0);
  const uint64_t copy = share_of(size, tracks).bytes();
  if (!head_.cost.scales_batches_on(device_)) return (1 + head_.cost.copies) * copy;
  return device_.precision == nn::Precision::fast ? copy / 4 : 0;  // the rows in bytes
}

void TrainingPlan::require_memory(MatrixSize size) const {
  const uint64_t bytes = shared_bytes(size) + bytes_for_fold(size);
  if (bytes <= memory_limit()) return;
  throw NoRoom(
      "training holds {} in memory: that takes {}, and this process may use {}. Use {} or more "
      "memory.",
      head_.cost.large_network ? "the network with a batch" : "one layer", format_bytes(bytes),
      format_bytes(memory_limit()),
      head_.cost.large_network ? "a lower --batch-size" : "--pool, the head mlp, fewer tracks");
}

}  // namespace mgc
