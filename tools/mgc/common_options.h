#pragma once

// Groups of options that several commands share.

#include "command.h"
#include "mgc/experiment/cross_validation.h"
#include "mgc/features/extractor.h"

namespace mgc::cli {

struct DataOptions {
  std::string path;
  std::string subset;
  bool skip_bad = false;

  void add_to(Command& command);
  [[nodiscard]] Dataset load() const;
};

struct ThreadOption {
  int threads = 0;

  void add_to(Command& command);
  void apply() const;
};

struct ComputeOptions {
  std::string device = "auto";
  std::string precision = "exact";
  ThreadOption threads;

  void add_to(Command& command);
  /// Sets the threads, and says which device it took.
  [[nodiscard]] nn::Device start() const;
};

struct OutputOption {
  bool json = false;

  void add_to(Command& command);
  /// Prints `data` with --json, and `text` otherwise.
  void print(const Json& data, const std::string& text) const;
  void print(const Results& results) const;
};

void add_extractor_options(Command& command, ExtractorSettings& settings);
void add_training_options(Command& command, TrainingSettings& settings);

}  // namespace mgc::cli
