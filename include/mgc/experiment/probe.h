#pragma once

// A probe is a sweep with other defaults, in which each model selects among its own layers.

#include "mgc/settings/setting.h"

namespace mgc {

/// The benchmarks whose procedure a probe can follow.
std::vector<std::string> protocol_names();

/// By key, the settings of a probe under one of those, or with no name of mgc's own.
Json probe_defaults(const std::string& protocol);

/// A sentence for the report, on what such a benchmark does.
std::string describe_protocol(const std::string& protocol);

/// Calls each model that has no name as the user did, or a path by its last part.
void name_models(std::vector<Experiment>& experiments);

}  // namespace mgc
