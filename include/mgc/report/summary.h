#pragma once

#include "mgc/experiment/sweep.h"

namespace mgc {

/// The accuracies of a run as a plain table, with a row for each entry. For `top_k` see
/// further_measures.
std::string format_summary(const Results& results, int top_k);

/// What `preview_sweep` found, as a table of the jobs and their needs.
std::string format_preview(const Preview& preview);

/// An Audit's findings.
std::string format_audit(const Json& findings);

}  // namespace mgc
