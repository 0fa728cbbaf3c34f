#pragma once

#include "mgc/prediction/listening.h"

namespace mgc {

/// The files that some arguments stand for. A folder gives all below it that the model can read.
std::vector<fs::path> find_inputs(const Predictor& predictor,
                                  const std::vector<std::string>& arguments);

/// Gives `take` a record for each file, or for each row of a table, in order and one at a time: its
/// `file`, its decision and perhaps its `timeline`. Logs the bad ones, and returns their number.
size_t classify_files(const Predictor& predictor, const std::vector<fs::path>& files,
                      const std::optional<Listening>& timeline,
                      const std::function<void(const Json&)>& take);

}  // namespace mgc
