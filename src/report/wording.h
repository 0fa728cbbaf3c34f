#pragma once
// How an experiment's settings are put into words.

#include "mgc/report/measure.h"
#include "mgc/settings/setting.h"

namespace mgc {

/// Whether the setting is a column or a label, and so needs no other mention.
bool is_in_the_table(const Setting& setting);

/// Whether it has another value than the same model and head have by default.
bool departs_from_default(const Setting& setting, const Experiment& experiment);

/// "pieces 4", or for a switch just its name.
std::string phrase_of(const Setting& setting, const Experiment& experiment);

/// "Linear probe on mean and standard deviation", and "3 folds".
std::string describe_probe(const HeadSettings& head);
std::string describe_split(const std::string& split);

}  // namespace mgc
