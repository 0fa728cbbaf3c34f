#pragma once
// The sentences that say how far a table's figures can be trusted.

#include <map>
#include <set>

#include "mgc/report/measure.h"

namespace mgc {

/// For each split: its numbers of tracks, what was kept in one fold, what test tracks share with
/// training, and what cannot be known.
std::vector<std::string> describe_splits(const Entries& entries);

/// Where the genres are uneven, the majority baseline; and the genres that the best entry never
/// predicts under `rule`.
std::vector<std::string> describe_balance(const Entries& entries, const std::string& rule);

/// "3", or "1 to 3".
std::string span_of(const std::set<size_t>& counts);

/// The figure of one of the selections in `all`, and what each fold chose. `labels` names a sweep's
/// jobs.
std::string describe_selection(const Result& selection, const Results& all,
                               const std::map<const Result*, std::string>& labels = {});

}  // namespace mgc
