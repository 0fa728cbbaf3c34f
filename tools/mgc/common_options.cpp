#include "common_options.h"

#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/experiment/sweep.h"
#include "mgc/report/summary.h"

namespace mgc::cli {
namespace {

void add(Options& options, std::initializer_list<Option> more) {
  options.insert(options.end(), more);
}

}  // namespace

void DataOptions::add_to(Options& options, const std::string& name) {
  add(options,
      {{name, &path, "A folder with a subfolder for each genre, a CSV manifest, FMA or ISMIR 2004",
        true},
       {.name = "--subset",
        .value = &subset,
        .help = "FMA's small, medium, large or full",
        .choices = {"small", "medium", "large", "full"}},
       {"--skip-bad", &skip_bad, "Leave out files that cannot be used, and record them"}});
}

Dataset DataOptions::load() const {
  Dataset dataset = load_dataset(path, subset);
  const std::vector<std::string> genres = dataset.classes();
  log_info("{}: {} in {} ({})", path, count_of(dataset.tracks.size(), "track"),
           count_of(genres.size(), "genre"), list_some(genres, 10));
  return dataset;
}

void ThreadOption::add_to(Options& options) {
  add(options, {{"--threads",
                 &threads,
                 "CPU threads; 0 takes all that the process may use",
                 false,
                 {{0, 4096}}}});
}

void ThreadOption::apply() const {
  const int wanted = threads > 0 ? threads : cpu_allowance().value_or(0);
  if (wanted > 0) set_thread_count(wanted);
}

void DeviceOptions::add_to(Options& options) {
  add(options, {{"--device", &device, "auto, cpu, cuda or cuda:N"}});
  threads.add_to(options);
}

nn::Device DeviceOptions::start(nn::Precision precision) const {
  threads.apply();
  nn::Device chosen = nn::select_device(device);
  chosen.precision = precision;
  log_info("device: {} ({} kernels{}, {})", chosen.name(), nn::kernel_set(chosen),
           precision == nn::Precision::fast ? " down to " + nn::narrowest_type(chosen) : "",
           count_of(static_cast<size_t>(thread_count()), "thread"));
  return chosen;
}

void PrecisionOption::add_to(Options& options) {
  add(options,
      {{.name = "--precision",
        .value = &name,
        .help = "exact is float32 throughout; fast multiplies in 8 or 16 bits, and stores 16",
        .choices = {"exact", "fast"}}});
}

nn::Precision PrecisionOption::value() const {
  return name == "fast" ? nn::Precision::fast : nn::Precision::exact;
}

void ComputeOptions::add_to(Options& options) {
  precision.add_to(options);
  device.add_to(options);
}

void OutputOption::add_to(Options& options) {
  add(options, {{"--json", &json, "Print the result as JSON"}});
}

void OutputOption::print(const Json& data, const std::string& text) const {
  fmt::print("{}", json ? to_text(data) : text);
}

void OutputOption::print(const Results& results) const {
  print(results.json(), format_summary(results.json()));
}

void add_resampler_option(Options& options, std::string& resampler) {
  Option option{
      "--resampler", &resampler,
      "libsamplerate, soxr (as librosa) or soxr-steep; auto is the first, or with fast the last"};
  option.choices = {"auto"};
  for (const auto& [name, filter] : filters_by_name()) option.choices.push_back(name);
  options.push_back(option);
}

void add_extractor_options(Options& options, ExtractorSettings& settings, std::string& layers) {
  add(options, {{"--model", &settings.model,
                 "A short name, a hub id, a checkpoint folder or a TorchScript file", true},
                {"--layers", &layers, "A list such as 2,5,final or 0-4, or all"},
                {"--window",
                 &settings.window_seconds,
                 "Seconds to encode in one pass; AST's are fixed",
                 false,
                 {{0.1, 600}}},
                {"--ast-first-window", &settings.ast_first_window,
                 "AST as published: the first window alone, with all its tokens"}});
  add_resampler_option(options, settings.resampler);
}

void add_only_option(Options& options, std::string& only) {
  options.push_back({.name = "--only",
                     .value = &only,
                     .help = "Just these models, by name, short name or hub id",
                     .adds_up = true});
}

void add_training_options(Options& options, TrainingSettings& settings) {
  HeadSettings& head = settings.head;
  add(options,
      {{"--head", &head.name, "mlp, or the larger paper-mlp that the tables came from"},
       {"--split", &settings.split, "3fold, paper, official, or a CSV of track,fold"},
       {"--seed", &settings.seed, "Seeds the head, and the folds of 3fold"},
       {"--epochs", &head.epochs, "The most epochs", false, {{1, 1e6}}},
       {"--patience",
        &head.patience,
        "Stop after this many epochs with no better validation loss",
        false,
        {{1, 1e6}}},
       {"--batch-size", &head.batch_size, "Segments in each step", false, {{1, 1e6}}},
       {"--learning-rate", &head.learning_rate, "Adam's step size", false, {{1e-9, 10}}},
       {"--dropout", &head.dropout, "The share of hidden units to drop", false, {{0, 0.99}}},
       {"--double-softmax", &head.double_softmax, "As published: the loss applies softmax twice"},
       {"--test-in-training-mode", &head.test_in_training_mode,
        "As published: test with dropout on, and batch norm on the test fold's statistics"}});
}

void refuse_sweep_folder(const fs::path& out) {
  if (is_sweep_folder(out))
    throw InputError("{} holds a sweep, whose results would be overwritten. Choose another --out.",
                     out.string());
}

void require_other_file(const fs::path& output, const std::vector<fs::path>& inputs) {
  if (fs::is_directory(output)) throw InputError("{} is a folder. Name a file.", output.string());
  for (const fs::path& input : inputs) {
    if (is_inside(output, input))
      throw InputError("{} would be overwritten. Name another file.", input.string());
  }
}

}  // namespace mgc::cli
