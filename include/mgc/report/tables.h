#pragma once

// A report in the layout of the paper's tables.

#include "mgc/report/report.h"

namespace mgc {

std::string format_text(const Report& report);
std::string format_markdown(const Report& report);
/// `table` floats that need no package.
std::string format_latex(const Report& report);
/// The form that `check` expects.
std::string format_csv(const Report& report);
/// `rows` with the columns of the CSV, and the `notes`.
Json to_json(const Report& report);

}  // namespace mgc
