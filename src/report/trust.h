#pragma once
// The sentences that say how far a table's figures can be trusted.

#include <map>
#include <set>

#include "mgc/io/json.h"

namespace mgc {

/// For each split: its numbers of tracks, what was kept in one fold, what test tracks share with
/// training, and what cannot be known.
std::vector<std::string> describe_splits(const std::vector<const Json*>& entries);

/// Where the genres are uneven, the majority baseline; and the genres that the best entry never
/// predicts under `rule`.
std::vector<std::string> describe_balance(const std::vector<const Json*>& entries,
                                          const std::string& rule);

/// "3", or "1 to 3".
std::string span_of(const std::set<size_t>& counts);

/// The figure of a `selected` entry and what each fold chose. `name_draw` adds its split and seed.
/// `labels` names the jobs, by their `run`.
std::string describe_selection(const Json& entry, bool name_draw,
                               const std::map<Json, std::string>& labels = {});

/// "72.1 to 77.5", or a dash if an entry has none. Several seeds give the mean of their intervals.
std::string format_interval(const std::vector<const Json*>& entries, const std::string& rule);

}  // namespace mgc
