#pragma once

#include "mgc/report/report.h"

namespace mgc {

struct Plot {
  /// Fit for a file name, and unique in the report.
  std::string name;
  /// The heading under which it stands in the page, and a sentence on how to read it.
  std::string section;
  std::string explanation;
  std::string svg;
};

/// Learning curves and missed tracks are drawn only if the folder still holds the jobs' files.
std::vector<Plot> draw_plots(const Report& report);

/// One page that needs no other file, no script and no network.
std::string format_html(const Report& report, const std::vector<Plot>& plots);

}  // namespace mgc
