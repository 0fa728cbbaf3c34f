#pragma once

#include "mgc/eval/evaluation.h"

namespace mgc {

/// Raises each probability to the power 1 / `temperature`, and makes them add up to 1 again.
std::vector<double> tempered(std::span<const float> probabilities, double temperature);

/// The temperature, from 1/20 to 20, under which the mean confidence equals the accuracy. It is 1
/// if the two are within two standard errors already. Tagging has none.
std::optional<double> fit_temperature(const FoldOutcome& validation);

/// How far confidence lies from accuracy, on average, in 15 bins of confidence.
double calibration_error(const FoldOutcome& test, double temperature);

}  // namespace mgc
