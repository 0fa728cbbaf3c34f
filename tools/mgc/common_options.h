#pragma once

// Groups of options that several commands share.

#include "command.h"
#include "mgc/experiment/cross_validation.h"
#include "mgc/features/extractor.h"
#include "mgc/report/report.h"

namespace mgc::cli {

struct DataOptions {
  std::string path;
  std::string subset;
  bool skip_bad = false;
  std::string labels = "folders";
  int min_tracks = 0;
  std::string groups = "auto";
  std::string test;
  std::string genre_map;

  void add_to(Options& options, const std::string& name = "data");
  [[nodiscard]] Dataset load(bool multi_label = false) const;
  /// Those that it reads, but for the audio.
  [[nodiscard]] std::vector<fs::path> files() const;
};

struct TableOptions {
  TableSettings settings;

  void add_to(Options& options);
  /// The keys of these options in a config.
  static std::vector<std::string> keys();
  /// Refuses any of them, since `data` is no table.
  void require_unused(const std::string& data);
  /// Applies --min-tracks and --groups to what `open` gave.
  void select(FeatureSource& source, int min_tracks, const std::string& groups) const;
  /// A table, or else a folder of features.
  FeatureSource open(const std::string& path, const std::string& layers, const std::string& labels,
                     bool multi_label);
};

struct ThreadOption {
  int threads = 0;

  void add_to(Options& options);
  void apply() const;
};

struct DeviceOptions {
  std::string device = "auto";
  ThreadOption threads;

  void add_to(Options& options);
  /// Sets the threads, and says which device it took.
  [[nodiscard]] nn::Device start(nn::Precision precision = nn::Precision::exact) const;
};

struct PrecisionOption {
  std::string name = "exact";

  void add_to(Options& options);
  [[nodiscard]] nn::Precision value() const;
};

struct ComputeOptions {
  DeviceOptions device;
  PrecisionOption precision;

  void add_to(Options& options);
  [[nodiscard]] nn::Device start() const { return device.start(precision.value()); }
};

struct OutputOption {
  bool json = false;

  void add_to(Options& options);
  /// Prints `data` with --json, and `text` otherwise.
  void print(const Json& data, const std::string& text) const;
};

/// For the commands that end with a run's table.
struct SummaryOptions {
  OutputOption output;
  int top_k = 0;

  void add_to(Options& options);
  void print(const Results& results) const;
};

void add_resampler_option(Options& options, std::string& resampler);
void add_extractor_options(Options& options, ExtractorSettings& settings, std::string& layers);
void add_augment_option(Options& options, std::string& augment);
void add_robustness_options(Options& options, RobustnessSettings& settings);
void add_multi_label_option(Options& options, bool& multi_label);
void add_top_k_option(Options& options, int& top_k);
void add_min_tracks_option(Options& options, int& min_tracks);
void add_groups_option(Options& options, std::string& groups);
void add_selection_options(Options& options, Selection& selection);
void add_only_option(Options& options, std::string& only);
void add_training_options(Options& options, TrainingSettings& settings);

}  // namespace mgc::cli
