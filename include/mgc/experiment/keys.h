#pragma once

#include "mgc/settings/setting.h"

namespace mgc {

/// With each default filled in that depends on the head or the model. It refuses settings that are
/// right for no dataset.
Experiment resolve(Experiment experiment);

/// The data, the split and the training size: results that share it, and their seed, have the same
/// folds.
std::string draw_of(const Experiment& experiment);

/// A hash of a resolved experiment's settings for one stage. The head's also covers all its own
/// options: `head_options`, or by default those that its name stands for today.
std::string cache_key(const Experiment& experiment, Stage stage, const Json& head_options = {});

}  // namespace mgc
