#include "common_options.h"

#include "mgc/core/allocation.h"
#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/text.h"
#include "mgc/data/annotations.h"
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
       {.name = "--labels",
        .value = &labels,
        .help = "Where a folder's genres are: in its folders, or in the files' tags",
        .choices = {"folders", "tags"}},
       {"--skip-bad", &skip_bad, "Leave out files that cannot be used, and record them"},
       {"--test", &test, "Another dataset to test on, after training on all of the first"},
       {"--genre-map", &genre_map,
        "A CSV of from,to that renames genres; an empty `to` leaves one out"}});
  add_min_tracks_option(options, min_tracks);
  add_groups_option(options, groups);
}

Dataset DataOptions::load(bool multi_label) const {
  Dataset dataset = load_dataset(path, {subset, labels == "tags"});
  if (!test.empty())
    add_test_data(dataset, load_dataset(test, {"", labels == "tags" && fs::is_directory(test)}),
                  test);
  if (!genre_map.empty()) map_genres(dataset, genre_map, multi_label);
  assign_groups(dataset, groups);
  if (multi_label) dataset.allow_several_genres();
  drop_rare_genres(dataset, min_tracks);
  const std::vector<std::string> genres = dataset.classes();
  log_info("{}: {} in {} ({})", test.empty() ? path : path + " and " + test,
           count_of(dataset.tracks.size(), "track"), count_of(genres.size(), "genre"),
           list_some(genres, 10));
  return dataset;
}

std::vector<fs::path> DataOptions::files() const {
  std::vector<fs::path> files;
  for (const std::string& name : {path, test, groups, genre_map}) {
    if (!name.empty())
      files.push_back(fs::is_directory(name) ? fs::path(name) / own_manifest_name : fs::path(name));
  }
  return files;
}

FeatureSource TableOptions::open(const std::string& path, const std::string& layers,
                                 const std::string& labels, bool multi_label) {
  if (!fs::is_regular_file(path)) {
    FeatureSource source = open_features(path, layers, labels);
    require_unused(path);
    if (multi_label) source.dataset.allow_several_genres();
    return source;
  }
  if (!labels.empty())
    throw InputError("--labels is for embeddings. For the column of a table, give --label.");
  if (layers != "all" && layers != "final")
    throw InputError("{} is a table, which has no layers.", path);
  return open_table(path, settings, multi_label);
}

void TableOptions::select(FeatureSource& source, int min_tracks, const std::string& groups) const {
  drop_rare_genres(source, min_tracks);
  assign_groups(source.dataset, groups);
  if (source.dataset.is_ungrouped && !settings.group.empty())
    throw InputError(
        "--group cannot go with --groups none, which a preset may have. Give --groups auto.");
}

void TableOptions::add_to(Options& options) {
  const auto list = [](const std::string& name, std::string& value, const std::string& help) {
    return Option{.name = name, .value = &value, .help = "In a table: " + help, .adds_up = true};
  };
  add(options, {{"--label", &settings.label,
                 "In a table: the column of genres [label, genre or track_genre]"},
                {"--id", &settings.id,
                 "In a table: the column that names each row's track [found by its name]"},
                {"--group", &settings.group,
                 "In a table: a column, such as the artist, whose rows stay together [group]"},
                list("--drop", settings.drop, "columns that are no features"),
                list("--keep", settings.keep,
                     "columns that are features, although mgc would leave them out"),
                list("--categories", settings.categories,
                     "columns that are categories, although they hold numbers"),
                list("--exclude-labels", settings.exclude_labels, "genres to leave out")});
}

std::vector<std::string> TableOptions::keys() {
  Options options;
  TableOptions unused;
  unused.add_to(options);
  std::vector<std::string> keys;
  for (const Option& option : options) keys.push_back(key_of(option.name));
  return keys;
}

void TableOptions::require_unused(const std::string& data) {
  Options options;
  add_to(options);
  for (const Option& option : options) {
    if (!plain_text(value_of(option)).empty())
      throw InputError("{} is for a table of features, and {} is not read as one.", option.name,
                       data);
  }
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
  add(options, {{"--device", &device, "auto, cpu, cuda or cuda:N; a sweep takes a list"}});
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
  return nn::precision_named(name);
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

void SummaryOptions::add_to(Options& options) {
  add_top_k_option(options, top_k);
  output.add_to(options);
}

void SummaryOptions::print(const Results& results) const {
  output.print(results.json(), format_summary(results.json(), top_k));
}

void add_resampler_option(Options& options, std::string& resampler) {
  Option option{
      "--resampler", &resampler,
      "libsamplerate, soxr (as librosa) or soxr-steep; auto goes by the model and the precision"};
  option.choices = {"auto"};
  for (const auto& [name, filter] : filters_by_name()) option.choices.push_back(name);
  options.push_back(option);
}

void add_extractor_options(Options& options, ExtractorSettings& settings, std::string& layers) {
  add(options,
      {{"--model", &settings.model,
        "A short name, a hub id, a checkpoint folder, a TorchScript file, handcrafted, "
        "waveform, stft or logmel",
        true},
       {"--layers", &layers,
        "A list such as 2,5,final or 0-4, or all; a head reads 2+5, 0-4+ or all+ side by side"},
       {"--window",
        &settings.window_seconds,
        "Seconds to encode in one pass; AST's are fixed",
        false,
        {{0.1, 600}}},
       {"--clip",
        &settings.clip_seconds,
        "For handcrafted: seconds in a segment; 0 is the whole track",
        false,
        {{0, 600}}},
       {"--ast-first-window", &settings.ast_first_window,
        "AST as published: the first window alone, with all its tokens"}});
  add_resampler_option(options, settings.resampler);
}

void add_augment_option(Options& options, std::string& augment) {
  options.push_back(
      {.name = "--augment",
       .value = &augment,
       .help = "Also train on degraded copies, as in white:10 or pink:0..20x3; see --conditions",
       .adds_up = true});
}

void add_robustness_options(Options& options, RobustnessSettings& settings) {
  add(options,
      {{.name = "--conditions",
        .value = &settings.conditions,
        .help =
            "Also test under these, as in white:20,white:0,gain:-6+lowpass:4000. They are white, "
            "pink or noise (SNR in dB), gain, clipping, lowpass, pitch, stretch, time-mask and "
            "freq-mask",
        .alias = "--condition",
        .adds_up = true},
       {"--noise-dir", &settings.noise_folder, "The recordings that `noise` mixes in"},
       {"--noise-seed", &settings.noise_seed, "Seeds the degradations"}});
}

void add_multi_label_option(Options& options, bool& multi_label) {
  add(options,
      {{"--multi-label", &multi_label,
        "A track may have several genres: a label such as rock;pop, or a table's rows of one id"}});
}

void add_top_k_option(Options& options, int& top_k) {
  add(options, {{"--top-k",
                 &top_k,
                 "Also show how often the genre is among the first k; 0 shows top-3 where there "
                 "are no votes",
                 false,
                 {{0, largest_top_k}}}});
}

void add_groups_option(Options& options, std::string& groups) {
  add(options, {{"--groups", &groups,
                 "What stays in one fold beyond repeated recordings: auto (songs, albums, artists "
                 "and groups), none, "
                 "or a CSV of track,group"}});
}

void add_min_tracks_option(Options& options, int& min_tracks) {
  add(options,
      {{"--min-tracks", &min_tracks, "Leave out the genres with fewer tracks", false, {{0, 1e6}}}});
}

void add_selection_options(Options& options, Selection& selection) {
  add(options, {{"--rule", &selection.rule, "The vote for the tracks"},
                {"--layers", &selection.layers,
                 "Just these layers, in mgc's numbering, such as 2,5,final"}});
  add_only_option(options, selection.only);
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
      {{"--head", &head.name,
        "mlp, paper-mlp, logreg, knn, svm, naive-bayes, tree, forest, xgboost, ensemble, average, "
        "search, layer-sum, stats-pool, attentive-pool, cross-attention, finetune, or a network "
        "such as choi-crnn, with options as in forest:trees=1000:depth=10"},
       {"--split", &settings.split,
        "3fold, paper, fault-filtered, official, kfold:10, kfold:10x3, holdout:80/20, "
        "holdout:70/15/15, a CSV of "
        "track,fold, or a folder of train, valid and test lists"},
       {"--validate", &settings.validate,
        "Hold out validation tracks for any head, so that a layer, vote or head can be selected"},
       {"--seed", &settings.seed, "Seeds the head and the folds"},
       {.name = "--pool",
        .value = &settings.pool,
        .help = "Reduce a track's segments to one row: none, mean or meanstd",
        .choices = {"none", "mean", "meanstd"}},
       {"--pieces",
        &settings.pieces,
        "With --pool: cut each track into this many, and pool each",
        false,
        {{1, 10'000}}},
       {"--fuse", &settings.fuse,
        "Further models or stores to read side by side, as in handcrafted+wavlm-large#10"},
       {.name = "--scale",
        .value = &settings.scale,
        .help = "standard or none; auto standardises all but an encoder's frames under mlp and "
                "paper-mlp",
        .choices = {"auto", "standard", "none"}},
       {"--taxonomy",
        &settings.taxonomy,
        "Merge the genres into this many classes, by Ward clustering; 0 does not",
        false,
        {{0, 1000}}},
       {"--epochs",
        &head.epochs,
        "The most epochs [the head's own; for mlp 200]",
        false,
        {{1, 1e6}}},
       {"--patience",
        &head.patience,
        "Stop after this many epochs with no gain on the validation tracks [for mlp 10]",
        false,
        {{1, 1e6}}},
       {"--batch-size",
        &head.batch_size,
        "Segments in each step [for mlp 1500]",
        false,
        {{1, most_batch_size}}},
       {"--learning-rate",
        &head.learning_rate,
        "Adam's step size [for mlp 0.001]",
        false,
        {{least_learning_rate, most_learning_rate}}},
       {"--dropout",
        &head.dropout,
        "The share of hidden units to drop [for mlp 0.4]",
        false,
        {{0, most_dropout}}},
       {"--epoch-size",
        &head.epoch_size,
        "Segments that an epoch draws, with half as many to validate; 0 is all",
        false,
        {{0, 1e9}}},
       {"--double-softmax", &head.double_softmax, "As published: the loss applies softmax twice"},
       {"--test-in-training-mode", &head.test_in_training_mode,
        "As published: test with dropout on, and batch norm on the test fold's statistics"}});
  add_augment_option(options, settings.augment);
}

}  // namespace mgc::cli
