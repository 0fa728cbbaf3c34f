#pragma once

#include <exception>

#include "experiment/sweep/folder.h"

namespace mgc {

struct PlannedJob {
  Job job;
  Layer layer;
  /// See SweepFolder::is_current.
  std::string inputs;
  bool finished = false;
  /// Why it cannot run, or null.
  std::exception_ptr fault;

  [[nodiscard]] bool is_pending() const { return !finished && !fault; }
};

/// A chain with its model opened and its jobs checked. Planning writes nothing.
struct ChainPlan {
  const Chain* chain = nullptr;
  /// Both are null if the model cannot be used.
  std::unique_ptr<Extractor> extractor;
  Corpus* corpus = nullptr;
  std::vector<PlannedJob> jobs;

  /// Ascending.
  [[nodiscard]] std::vector<Layer> pending_layers() const;
};

ChainPlan plan_chain(const Chain& chain, SweepData& data, const SweepFolder& folder,
                     nn::Device device, Download download);

std::string message_of(const std::exception_ptr& fault);

}  // namespace mgc
